#include "codegen/bind_types.hpp"

#include <algorithm>
#include <utility>

#include "core/fail.hpp"

namespace kiln::codegen {
namespace {

void check_count(const Program& program, int count) {
  if (count == program.input_count || count == program.parameter_count()) return;
  std::string names;
  for (const Parameter& parameter : program.parameters) {
    (names += names.empty() ? "" : ", ") += parameter.name;
  }
  if (program.output_count() == 0) {
    fail(ErrorKind::type, "{}: takes {} arguments ({}), but was given {}", program.name,
         program.input_count, names, count);
  }
  fail(ErrorKind::type, "{}: takes {} arguments, or {} with its outputs ({}), but was given {}",
       program.name, program.input_count, program.parameter_count(), names, count);
}

void check_kind(const Program& program, const Parameter& parameter, const Operand& argument) {
  if (argument.is_scalar && (parameter.is_output || parameter.passing == Passing::pointer)) {
    fail(ErrorKind::type, "{}: argument '{}' must be an array, not a scalar", program.name,
         parameter.name);
  }
  if (!argument.is_scalar && parameter.passing == Passing::scalar) {
    fail(ErrorKind::type, "{}: argument '{}' must be a scalar, not an array", program.name,
         parameter.name);
  }
}

/// The argument that decides a placeholder: an output, else an input array, else the scalar of
/// the highest kind.
std::optional<int> find_binder(const Program& program, std::span<const Operand> arguments,
                               std::string_view placeholder) {
  const auto priority = [&](int at) {
    const Operand& argument = arguments[at];
    const auto kind = static_cast<char>(kind_of(argument.dtype));
    return std::pair(static_cast<int>(program.parameters[at].is_output) - argument.is_scalar,
                     argument.is_scalar ? std::string_view("buifc").find(kind) : 0);
  };
  std::optional<int> binder;
  for (int at = 0; at < std::ssize(arguments); ++at) {
    if (program.parameters[at].type != placeholder) continue;
    if (!binder || priority(at) > priority(*binder)) binder = at;
  }
  return binder;
}

DType bind_type(const Program& program, std::span<const Operand> arguments, int at) {
  const Parameter& parameter = program.parameters[at];
  const bool is_array = at < std::ssize(arguments) && !arguments[at].is_scalar;
  if (parameter.dtype) {
    if (is_array && arguments[at].dtype != *parameter.dtype) {
      fail(ErrorKind::type, "{}: argument '{}' is {}, but is declared {}", program.name,
           parameter.name, name_of(arguments[at].dtype), name_of(*parameter.dtype));
    }
    return *parameter.dtype;
  }
  const std::optional<int> binder = find_binder(program, arguments, parameter.type);
  if (!binder) {
    fail(ErrorKind::type, "{}: no input has the type {} of output '{}', so it must be passed",
         program.name, parameter.type, parameter.name);
  }
  const DType dtype = arguments[*binder].dtype;
  if (is_array && arguments[at].dtype != dtype) {
    fail(ErrorKind::type, "{}: argument '{}' is {}, but '{}' makes {} {}", program.name,
         parameter.name, name_of(arguments[at].dtype), program.parameters[*binder].name,
         parameter.type, name_of(dtype));
  }
  return dtype;
}

}  // namespace

std::vector<DType> bind_types(const Program& program, std::span<const Operand> arguments) {
  check_count(program, static_cast<int>(arguments.size()));
  for (std::size_t at = 0; at < arguments.size(); ++at) {
    check_kind(program, program.parameters[at], arguments[at]);
  }
  std::vector<DType> dtypes(program.parameters.size());
  for (int at = 0; at < program.parameter_count(); ++at) {
    dtypes[at] = bind_type(program, arguments, at);
  }
  return dtypes;
}

}  // namespace kiln::codegen
