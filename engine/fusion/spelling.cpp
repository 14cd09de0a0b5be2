#include "engine/fusion/spelling.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cctype>
#include <cmath>
#include <sstream>

#include "codegen/dialect.hpp"
#include "codegen/tokenizer.hpp"
#include "engine/fusion/casting.hpp"

namespace kiln::detail {
namespace {

std::string real_literal(double value) {
  if (std::isnan(value)) return "NAN";
  if (std::isinf(value)) return value < 0 ? "-INFINITY" : "INFINITY";
  const std::string digits = fmt::format("{}", value);
  return digits.find_first_of(".e") == std::string::npos ? digits + ".0" : digits;
}

std::string digits_of(const Scalar& value) {
  switch (kind_of(value.dtype())) {
    case DTypeKind::complex: {
      const auto number = value.as<std::complex<double>>();
      return real_literal(number.real()) + ", " + real_literal(number.imag());
    }
    case DTypeKind::real: return real_literal(value.as<double>());
    case DTypeKind::unsigned_integer: return to_string(value) + "u";
    default:
      // The lowest integer has no positive counterpart to negate.
      return value.as<std::int64_t>() == INT64_MIN ? "1ull << 63" : to_string(value);
  }
}

/// A built-in's code ends by assigning its output, and needs no namespace for a preamble.
std::string define_function(const Loop& loop, std::string_view name) {
  constexpr std::string_view assignment = "out0 = ";
  std::string body = loop.operation;
  body.replace(body.rfind(assignment), assignment.size(), "return ");
  std::vector<std::string> parameters;
  parameters.reserve(loop.inputs.size());
  for (const DType dtype : loop.inputs) {
    parameters.push_back(fmt::format("{} in{}", codegen::c_type_of(dtype), parameters.size()));
  }
  return fmt::format("KILN_DEVICE {} {}({}) {{\n  {};\n}}\n", codegen::c_type_of(loop.outputs[0]),
                     name, fmt::join(parameters, ", "), body);
}

}  // namespace

std::string as_identifier(std::string_view text) {
  std::string name;
  for (const unsigned char letter : text) {
    name += letter < 128 && std::isalnum(letter) != 0 ? static_cast<char>(letter) : '_';
  }
  return codegen::is_identifier(name) ? name : '_' + name;
}

std::string literal(const Scalar& value) {
  const std::string_view type = codegen::c_type_of(value.dtype());
  if (type.find(' ') == std::string_view::npos)
    return fmt::format("{}({})", type, digits_of(value));
  return fmt::format("static_cast<{}>({})", type, digits_of(value));
}

std::string indented(std::string_view statements) {
  std::string result;
  std::istringstream lines{std::string(statements)};
  for (std::string line; std::getline(lines, line);) result += "  " + line + '\n';
  return result;
}

bool returns_result(const Loop& loop) { return loop.is_builtin && loop.outputs.size() == 1; }

std::string define_loop(const Loop& loop, std::string_view scope) {
  if (returns_result(loop)) return define_function(loop, scope);
  std::string includes;
  std::string preamble;
  std::istringstream lines(loop.preamble);
  for (std::string line; std::getline(lines, line);) {
    const std::size_t hash = line.find_first_not_of(" \t");
    const bool is_include = hash != std::string::npos && line[hash] == '#' &&
                            line.find("include", hash) == line.find_first_not_of(" \t", hash + 1);
    if (is_include) includes += line + '\n';
    preamble += is_include ? "\n" : line + '\n';
  }

  std::string types;
  std::string parameters;
  const auto declare = [&](std::string_view prefix, const std::vector<DType>& dtypes) {
    for (std::size_t at = 0; at < dtypes.size(); ++at) {
      const std::string name = fmt::format("{}{}", prefix, at);
      const std::string_view type = codegen::c_type_of(dtypes[at]);
      if ((loop.operation + preamble).find("_type") != std::string::npos) {
        types += fmt::format("typedef {} {}_type;\n", type, name);
      }
      parameters += parameters.empty() ? "" : ", ";
      parameters += prefix == "in" ? fmt::format("const {} {}", type, name)
                                   : fmt::format("{}& {}", type, name);
    }
  };
  declare("in", loop.inputs);
  declare("out", loop.outputs);
  // A compiler's messages then point into the user's own strings.
  const auto located = [&](std::string_view part, const std::string& code) {
    if (loop.is_builtin || code.empty()) return code;
    return fmt::format("#line 1 \"{}.{}\"\n{}", as_identifier(loop.name), part, code);
  };
  return fmt::format("{}namespace {} {{\n{}{}KILN_DEVICE void apply({}) {{\n{}\n  ;\n}}\n}}\n",
                     includes, scope, types, located("preamble", preamble), parameters,
                     located("operation", loop.operation));
}

}  // namespace kiln::detail
