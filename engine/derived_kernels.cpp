#include "engine/derived_kernels.hpp"

#include <fmt/format.h>

#include "codegen/dialect.hpp"

namespace kiln::detail {
namespace {

using codegen::Parameter;
using codegen::Passing;
using codegen::Program;

constexpr std::string_view whole_size_type =
    "\n;struct kiln_whole { ptrdiff_t count; __device__ ptrdiff_t size() const { return count; } "
    "};";

/// The parameters from `begin` to `end` as a list, with a comma after each.
std::string declare(const Program& program, int begin, int end, bool keep_raw = true) {
  std::string list;
  for (int at = begin; at < end; ++at) {
    const Parameter& parameter = program.parameters[at];
    list +=
        fmt::format("{}{} {}, ", keep_raw && parameter.passing == Passing::raw ? "raw " : "",
                    parameter.dtype ? name_of(*parameter.dtype) : parameter.type, parameter.name);
  }
  return list;
}

std::string without_last_comma(std::string list) { return list.erase(list.rfind(',')); }

std::string position_parameters(bool is_wide) {
  return fmt::format("{} kiln_term, int64 kiln_output, int64 kiln_inputs, int64 kiln_outputs, ",
                     is_wide ? "int64" : "int32");
}

/// Which of the positions an expression can see.
enum class Sees : std::uint8_t { sizes, output, term };

/// Runs `statement` in a lambda whose captures hide the part's positions behind the whole's.
std::string in_whole(const Program& program, Sees sees, const std::string& statement) {
  const codegen::Usage& usage = program.usage;
  std::string captures;
  if (!program.is_pointer_form) {
    const bool term = usage.position && sees == Sees::term;
    const bool output = usage.kept_position && sees != Sees::sizes;
    if (usage.sizes) {
      captures += ", _in_ind = kiln_whole{kiln_inputs}, _out_ind = kiln_whole{kiln_outputs}";
    }
    if (term) captures += ", _J = _J + kiln_term";
    if (output) captures += ", _i = _i + kiln_output";
    if (term && output && usage.sizes) {
      captures += ", _j = (_J + kiln_term) * kiln_outputs + _i + kiln_output";
    }
  }
  return fmt::format("[&{}] {{\n#line 1\n{}\n; }}()", captures, statement);
}

std::string value_in_whole(const Program& program, Sees sees, std::string_view type,
                           const std::string& expression) {
  return in_whole(program, sees, fmt::format("return {}({}\n)", type, expression));
}

std::string accumulator_of(const ReductionParts& parts) {
  const std::string& named = parts.program.code.reduce_type;
  return named.empty()
             ? std::string(codegen::c_type_of(codegen::default_accumulator(parts.first_output)))
             : named;
}

/// What the part and the finish have in common.
ReductionDefinition common_part(const ReductionParts& parts, std::string_view suffix) {
  const Program& program = parts.program;
  const codegen::Code& code = program.code;
  // A widened accumulator's identity is built in the output's type, where "-1" may mean 255.
  const std::string identity_type = code.reduce_type.empty() ? "kiln_output_type" : "_type_reduce";
  return {.name = program.name + std::string(suffix),
          .reduce_expr =
              value_in_whole(program, Sees::sizes, "static_cast<_type_reduce>", code.reduce_expr),
          .identity = code.identity.empty()
                          ? ""
                          : value_in_whole(program, Sees::sizes, identity_type, code.identity),
          .reduce_type = accumulator_of(parts),
          .preamble = fmt::format("{}{} typedef {} kiln_output_type;", code.preamble,
                                  whole_size_type, program.parameters[program.input_count].type),
          .options = std::visit([](const auto& form) { return form.options; }, parts.definition)};
}

}  // namespace

Definition map_part(const ElementwiseDefinition& map, const Program& program) {
  ElementwiseDefinition part = map;
  part.name += "_part";
  part.in_params = declare(program, 0, program.input_count) + "int64 kiln_first, int64 kiln_size";
  if (program.usage.sizes) {
    part.preamble += whole_size_type;
    part.loop_prep.insert(0, "const kiln_whole _ind{kiln_size};\n#line 1\n");
  }
  if (program.usage.position) part.loop_prep.insert(0, "i += kiln_first;\n#line 1\n");
  return part;
}

Definition ReductionParts::part() const {
  if (const auto* const pointers = std::get_if<PointerReductionDefinition>(&definition)) {
    PointerReductionDefinition part = *pointers;
    const std::string_view type = codegen::c_type_of(first_output);
    part.dtype_out = codegen::default_accumulator(first_output);
    if (part.dtype_out == first_output) return part;
    if (part.arguments.empty()) part.arguments = fmt::format("const {} *in", type);
    if (!program.code.identity.empty()) {
      part.neutral = fmt::format("static_cast<{}>({}\n)", type, part.neutral);
    }
    return part;
  }
  ReductionDefinition part = common_part(*this, "_part");
  part.in_params = declare(program, 0, program.parameter_count()) + position_parameters(is_wide) +
                   "bool kiln_accumulate";
  part.out_params = "uint8 kiln_total";
  part.map_expr =
      value_in_whole(program, Sees::term, "static_cast<_type_reduce>", program.code.map_expr);
  part.post_map_expr = fmt::format(
      "_type_reduce* const kiln_sum = reinterpret_cast<_type_reduce*>(&kiln_total);"
      "if (kiln_accumulate) {{ _type_reduce b = a; a = *kiln_sum; *kiln_sum = {}; }}"
      "else {{ *kiln_sum = a; }}",
      part.reduce_expr);
  return part;
}

Definition ReductionParts::finish() const {
  ReductionDefinition finish = common_part(*this, "_finish");
  finish.in_params =
      declare(program, 0, program.input_count) + position_parameters(is_wide) + "uint8 kiln_total";
  finish.out_params =
      without_last_comma(declare(program, program.input_count, program.parameter_count()));
  finish.map_expr = "*reinterpret_cast<const _type_reduce*>(&kiln_total)";
  finish.post_map_expr = in_whole(program, Sees::output, program.code.post_map_expr);
  return finish;
}

Definition ReductionParts::measure() const {
  ReductionDefinition common = common_part(*this, "_measure");
  return ElementwiseDefinition{
      .name = std::move(common.name),
      .in_params = without_last_comma(declare(program, 0, program.parameter_count(), false)),
      .out_params = "int64 kiln_bytes",
      .operation = "kiln_bytes = sizeof(kiln_measured)",
      .preamble =
          fmt::format("{}\nusing kiln_measured = {}\n;", common.preamble, common.reduce_type),
      .options = std::move(common.options)};
}

}  // namespace kiln::detail
