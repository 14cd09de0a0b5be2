#include "codegen/program.hpp"

#include <algorithm>

#include "codegen/code_fields.hpp"
#include "codegen/dialect.hpp"
#include "codegen/tokenizer.hpp"
#include "codegen/usage.hpp"
#include "core/limits.hpp"

namespace kiln::codegen {
namespace {

void set_parameters(Program& program, std::vector<Parameter> inputs,
                    const std::vector<Parameter>& outputs) {
  program.input_count = static_cast<int>(inputs.size());
  program.parameters = std::move(inputs);
  program.parameters.insert(program.parameters.end(), outputs.begin(), outputs.end());
}

void lower_lists(Program& program, const auto& definition) {
  set_parameters(program, parse_parameters(definition.in_params, false),
                 parse_parameters(definition.out_params, true));
}

Code map_code(const auto& definition) {
  return {.preamble = definition.preamble,
          .loop_prep = definition.loop_prep,
          .operation = definition.operation,
          .after_loop = definition.after_loop};
}

void lower_into(Program& program, const ElementwiseDefinition& definition) {
  lower_lists(program, definition);
  program.code = map_code(definition);
}

void lower_into(Program& program, const ReductionDefinition& definition) {
  program.is_reduction = true;
  lower_lists(program, definition);
  program.code = {.preamble = definition.preamble,
                  .map_expr = definition.map_expr,
                  .reduce_expr = definition.reduce_expr,
                  .post_map_expr = definition.post_map_expr,
                  .identity = definition.identity,
                  .reduce_type = definition.reduce_type};
  // Only the canonical names, since an alias such as "float" means something else in C.
  const auto* const named = std::ranges::find(all_dtypes, definition.reduce_type, &DTypeInfo::name);
  if (named != all_dtypes.end()) program.code.reduce_type = c_type_of(named->dtype);
}

void lower_into(Program& program, const PointerElementwiseDefinition& definition) {
  program.is_pointer_form = true;
  set_parameters(program, parse_c_parameters(definition.arguments), {});
  program.code = map_code(definition);
}

void lower_into(Program& program, const PointerReductionDefinition& definition) {
  program.is_reduction = true;
  program.is_pointer_form = true;
  const std::string type(c_type_of(definition.dtype_out));
  std::vector<Parameter> inputs = parse_c_parameters(definition.arguments);
  if (inputs.empty()) inputs = parse_c_parameters("const " + type + " *in");
  set_parameters(program, std::move(inputs),
                 parse_parameters(std::string(name_of(definition.dtype_out)) + " _out", true));
  program.code = {.preamble = definition.preamble,
                  .map_expr = definition.map_expr.empty() ? "in[i]" : definition.map_expr,
                  .reduce_expr = definition.reduce_expr,
                  .post_map_expr = "_out = a",
                  .identity = definition.neutral};
}

void split_options(Program& program, const std::vector<std::string>& options) {
  for (const std::string& option : options) {
    if (option.starts_with("-D") && option.size() > 2) {
      program.macros.push_back(option.substr(2));
    } else {
      program.options.push_back(option);
    }
  }
}

void check_size(const Program& program) {
  std::size_t size = program.name.size();
  for (const auto& [name, text] : code_fields) size += (program.code.*text).size();
  for (const std::string& macro : program.macros) size += macro.size();
  limits::code.check(size);
}

void tidy(Code& code) {
  for (const auto& [name, text] : code_fields) code.*text = without_byte_order_mark(code.*text);
  for (std::string* const optional : {&code.identity, &code.reduce_type}) {
    if (tokenize(*optional).empty()) optional->clear();
  }
}

void check_parameters(const Program& program) {
  const std::vector<Parameter>& parameters = program.parameters;
  if (program.parameter_count() > max_parameters) {
    fail(ErrorKind::value, "{} parameters are more than the limit of {}", parameters.size(),
         max_parameters);
  }
  for (const Parameter& parameter : parameters) {
    if (parameter.name == "i") {
      fail(ErrorKind::value, "a parameter cannot be named 'i', which is the element's position");
    }
    if (std::ranges::count(parameters, parameter.name, &Parameter::name) > 1) {
      fail(ErrorKind::value, "two parameters are named '{}'", parameter.name);
    }
    if (program.is_reduction && parameter.is_output && parameter.passing == Passing::raw) {
      fail(ErrorKind::value, "output '{}' of a reduction cannot be raw", parameter.name);
    }
  }
  if (program.is_reduction && program.output_count() == 0) {
    fail(ErrorKind::value, "a reduction needs an output");
  }
  if (program.is_pointer_form &&
      std::ranges::count(parameters, Passing::pointer, &Parameter::passing) == 0) {
    fail(ErrorKind::value, "at least one argument must be a pointer");
  }
}

}  // namespace

DType default_accumulator(DType output) {
  if (size_of(output) >= 4 || output == DType::boolean) return output;
  return *find_dtype(kind_of(output), 4);
}

bool Program::sees_rank() const {
  return usage.coordinates || std::ranges::any_of(usage.parameters, &ParameterUsage::as_array);
}

Program lower(const Definition& definition) {
  Program program;
  program.name = std::visit([](const auto& form) { return form.name; }, definition);
  if (!is_identifier(program.name)) {
    fail(ErrorKind::value, "the kernel name '{}' is not an identifier", program.name);
  }
  try {
    std::visit(
        [&](const auto& form) {
          lower_into(program, form);
          split_options(program, form.options);
        },
        definition);
    check_size(program);
    check_parameters(program);
  } catch (const Error& error) {
    fail(error.kind(), "{}: {}", program.name, error.what());
  }
  tidy(program.code);
  program.usage = find_usage(program);
  return program;
}

}  // namespace kiln::codegen
