#include "tests/property/subject.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace kiln::test {
namespace {

using Form = Parameter::Form;
using Whole = std::int64_t;
using Fold = Whole (*)(Whole a, Whole b);

/// Totals and positions are taken modulo this prime, so that the narrowest type shows any change.
constexpr Whole modulus = 127;

constexpr Fold add = [](Whole a, Whole b) { return a + b; };
constexpr Fold greater = [](Whole a, Whole b) { return std::max(a, b); };
constexpr Fold lesser = [](Whole a, Whole b) { return std::min(a, b); };

bool is_complex(DType dtype) { return kind_of(dtype) == DTypeKind::complex; }

/// Schedules go by size, and narrow elements take the most code, so those are drawn more often.
DType draw_dtype(Dice& dice) {
  return dice.one_in(2) ? dice.pick(all_dtypes).dtype
                        : dice.pick({DType::uint8, DType::int8, DType::float16, DType::float32});
}

std::vector<Parameter> draw_parameters(Dice& dice, int outputs, std::initializer_list<Form> forms) {
  const DType usual = draw_dtype(dice);
  const auto dtype = [&] { return dice.one_in(3) ? draw_dtype(dice) : usual; };
  std::vector<Parameter> parameters{{"x0", dtype()}};
  for (int at = 1, inputs = dice.between(1, 3); at < inputs; ++at) {
    parameters.push_back({fmt::format("x{}", at), dtype(), dice.pick(forms)});
  }
  for (int at = 0; at < outputs; ++at) {
    parameters.push_back({fmt::format("y{}", at), dtype(), Form::output});
  }
  return parameters;
}

std::string declare(const std::vector<Parameter>& parameters, bool outputs) {
  std::vector<std::string> declared;
  for (const auto& [name, dtype, form] : parameters) {
    if ((form == Form::output) != outputs) continue;
    declared.push_back(
        fmt::format("{}{} {}", form == Form::raw ? "raw " : "", name_of(dtype), name));
  }
  return fmt::to_string(fmt::join(declared, ", "));
}

Expression read_in_cuda(const Parameter& parameter, std::string_view type) {
  const std::string element = parameter.name + (parameter.form == Form::raw ? "[i]" : "");
  return variable(parameter.name, is_complex(parameter.dtype)
                                      ? fmt::format("{0}({1}.real() + {1}.imag())", type, element)
                                      : fmt::format("{}({})", type, element));
}

std::vector<Expression> read_inputs(const std::vector<Parameter>& parameters, auto read,
                                    std::string_view type) {
  std::vector<Expression> leaves;
  for (const Parameter& parameter : parameters) {
    if (!parameter.is_output()) leaves.push_back(read(parameter, type));
  }
  return leaves;
}

Expression position(const std::string& name, std::string_view type) {
  return {fmt::format("{}({} % {})", type, name, modulus), [name](const Variables& variables) {
            Values values = variables.at(name);
            for (Whole& value : values) value %= modulus;
            return values;
          }};
}

/// Through `int`, since a negative real has no defined value as an unsigned integer.
std::string assign_in_cuda(const Parameter& output, const std::string& value) {
  const std::string_view made = is_complex(output.dtype) ? "{2.f * whole, -1.f * whole}" : "whole";
  return fmt::format("{{ const int whole = {}; {} = {}; }}", value, output.name, made);
}

/// Each element's total: that of all the terms with the same owner.
Values totals(const Values& terms, const Values& owners, Fold fold) {
  std::vector<std::optional<Whole>> by_owner(owners.back() + 1);
  for (std::size_t at = 0; at < terms.size(); ++at) {
    std::optional<Whole>& total = by_owner[owners[at]];
    total = total ? fold(*total, terms[at]) : terms[at];
  }
  Values spread = owners;
  for (Whole& owner : spread) owner = *by_owner[owner];
  return spread;
}

std::string_view draw_cuda_type(Dice& dice) {
  return dice.pick({"int", "int", "float", "float", "double", "ptrdiff_t"});
}

struct Accumulator {
  std::string_view type;
  std::string_view combine;
  std::string_view identity;
  Fold fold;
  Whole (*narrow)(Whole total) = [](Whole total) { return total; };
};

/// It is larger than the accumulators that scratch is planned for.
constexpr std::string_view triple = R"(struct Triple {
  long long part[3];
  Triple(long long value = 0) : part{value, 2 * value, -2 * value} {}
  explicit operator long long() const { return part[0] + part[1] + part[2]; }
};
Triple operator+(Triple a, const Triple& b) {
  for (int at = 0; at < 3; ++at) a.part[at] += b.part[at];
  return a;
})";

constexpr Accumulator accumulators[] = {
    {"unsigned", "a + b", "0", add, [](Whole total) { return total & 0xffffffff; }},
    {"unsigned", "a + b", "0", add, [](Whole total) { return total & 0xffffffff; }},
    {"unsigned short", "a + b", "0", add, [](Whole total) { return total & 0xffff; }},
    {"long long", "a + b", "0", add},
    {"double", "a + b", "0", add},
    {"Triple", "a + b", "0", add},
    {"int", "a ^ b", "0", [](Whole a, Whole b) { return a ^ b; }},
    {"float", "max(a, b)", "-1e9f", greater},
    {"int", "min(a, b)", "1 << 30", lesser},
};

Expression read_in_numpy(const Parameter& parameter, std::string_view type) {
  const std::string& name = parameter.name;
  return variable(name, is_complex(parameter.dtype)
                            ? fmt::format("(real({0}) + imag({0})).astype({1})", name, type)
                            : fmt::format("{}.astype({})", name, type));
}

using Reduction = std::pair<std::string_view, Fold>;
constexpr Reduction reductions[] = {{"sum", add}, {"max", greater}, {"min", lesser}};

/// A reduction of `terms`, with its axis kept.
Expression total_of(const Reduction& reduction, const Expression& terms, int axis,
                    std::string_view type) {
  // A float then holds the sum of any loop.
  constexpr Whole limit = (1 << 24) / largest_loop;
  const std::string_view name = reduction.first;
  const Fold fold = reduction.second;
  const bool clips = fold == add;
  const auto evaluate = [clips, limit, fold, each = terms.evaluate](const Variables& known) {
    Values values = each(known);
    for (Whole& value : values) value = clips ? std::clamp(value, -limit, limit) : value;
    values = totals(values, known.at("_i"), fold);
    for (Whole& value : values) value = (value % modulus + modulus) % modulus;
    return values;
  };
  const std::string operand =
      clips ? fmt::format("clip({0}, -{1}, {1})", terms.text, limit) : terms.text;
  return {fmt::format("({}({}, axis={}, keepdims=True).astype(int32) % {}).astype({})", name,
                      operand, axis, modulus, type),
          evaluate};
}

}  // namespace

Subject draw_map(Dice& dice, const Engine& engine, const std::string& name) {
  const auto parameters = draw_parameters(
      dice, dice.pick({1, 1, 1, 2}),
      {Form::array, Form::array, Form::array, Form::array, Form::array, Form::scalar, Form::raw});
  const std::string_view type = draw_cuda_type(dice);
  std::vector<Expression> inputs = read_inputs(parameters, read_in_cuda, type);
  if (dice.one_in(4)) inputs.push_back(position("i", type));

  const bool skips = dice.one_in(4);
  std::string operation = skips ? fmt::format("if ({} > 99) continue;", inputs[0].text) : "";
  std::vector<std::pair<std::string, Expression>> results;
  for (const Parameter& parameter : parameters) {
    if (!parameter.is_output()) continue;
    std::vector<Expression> leaves = inputs;
    if (dice.one_in(2)) leaves.push_back(read_in_cuda(parameter, type));
    results.emplace_back(parameter.name, draw_expression(dice, Syntax::cuda, leaves));
    operation += assign_in_cuda(parameter, results.back().second.text);
  }

  const auto reference = [results, skips](const Variables& variables) {
    std::vector<Values> outputs;
    const Values& first = variables.at("x0");
    for (const auto& [output, result] : results) {
      const Values& old = variables.at(output);
      Values& values = outputs.emplace_back(result.evaluate(variables));
      for (std::size_t at = 0; at < values.size(); ++at) {
        if (skips && first[at] > 99) values[at] = old[at];
      }
    }
    return outputs;
  };
  const ElementwiseDefinition definition{name, declare(parameters, false),
                                         declare(parameters, true), operation};
  return {engine.elementwise(definition), operation, parameters, reference};
}

Subject draw_reduction(Dice& dice, const Engine& engine, const std::string& name) {
  const auto parameters =
      draw_parameters(dice, 1, {Form::array, Form::array, Form::array, Form::scalar});
  const std::string_view type = draw_cuda_type(dice);
  std::vector<Expression> leaves = read_inputs(parameters, read_in_cuda, type);
  if (dice.one_in(4)) leaves.push_back(position("_J", type));
  if (dice.one_in(6)) leaves.push_back(position("_i", type));
  const Expression term = draw_expression(dice, Syntax::cuda, leaves);
  const Accumulator accumulator = dice.pick(accumulators);

  // Adding to the old value shows a post-map that ran twice.
  const Expression old = read_in_cuda(parameters.back(), "int");
  const ReductionDefinition definition{
      .name = name,
      .in_params = declare(parameters, false),
      .out_params = declare(parameters, true),
      .map_expr = fmt::format("int({})", term.text),
      .reduce_expr = std::string(accumulator.combine),
      .post_map_expr = assign_in_cuda(parameters.back(),
                                      fmt::format("{} + (long long)a % {}", old.text, modulus)),
      .identity = std::string(dice.one_in(4) ? "" : accumulator.identity),
      .reduce_type = std::string(accumulator.type),
      .preamble = std::string(accumulator.type == "Triple" ? triple : "")};

  const auto reference = [term, accumulator, old](const Variables& variables) {
    Values values = totals(term.evaluate(variables), variables.at("_i"), accumulator.fold);
    std::ranges::transform(
        values, old.evaluate(variables), values.begin(),
        [&](Whole total, Whole before) { return before + accumulator.narrow(total) % modulus; });
    return std::vector<Values>{values};
  };
  return {.code = engine.reduction(definition),
          .text = fmt::format("map {}, reduce {} in {} from '{}', then {}", definition.map_expr,
                              definition.reduce_expr, definition.reduce_type, definition.identity,
                              definition.post_map_expr),
          .parameters = parameters,
          .reference = reference,
          .is_reduction = true};
}

Subject draw_fused(Dice& dice, const Engine& /*engine*/, const std::string& name) {
  auto parameters = draw_parameters(dice, dice.pick({1, 1, 1, 2}), {Form::array});
  const std::string_view type = dice.pick({"float32", "float32", "int32", "float64"});
  const int axis = dice.one_in(5) ? 0 : -1;
  std::vector<Expression> leaves = read_inputs(parameters, read_in_numpy, type);

  std::string text;
  std::vector<std::pair<std::string, Expression>> steps;
  for (int pass = 0, passes = dice.between(1, 2); pass < passes; ++pass) {
    const std::string total = fmt::format("total{}", pass);
    // Only a sum shows a term that was taken twice.
    const Reduction reduction = pass + 1 < passes ? dice.pick(reductions) : reductions[0];
    steps.emplace_back(
        total, total_of(reduction, draw_expression(dice, Syntax::numpy, leaves), axis, type));
    text += fmt::format("{} = {}; ", total, steps.back().second.text);
    leaves.push_back(variable(total, total));
  }
  std::vector<Expression> results;
  for (Parameter& parameter : parameters) {
    if (!parameter.is_output()) continue;
    if (is_complex(parameter.dtype)) parameter.dtype = DType::float64;
    results.push_back(draw_expression(dice, Syntax::numpy, leaves));
    text += fmt::format("{}{}.astype(int32).astype({})", results.size() > 1 ? ", " : "",
                        results.back().text, name_of(parameter.dtype));
  }

  const auto reference = [steps, results](Variables variables) {
    for (const auto& [total, step] : steps) variables.emplace(total, step.evaluate(variables));
    std::vector<Values> outputs;
    outputs.reserve(results.size());
    for (const Expression& result : results) outputs.push_back(result.evaluate(variables));
    return outputs;
  };
  return {.code = fuse(FusedDefinition{name, declare(parameters, false), text}),
          .text = text,
          .parameters = parameters,
          .reference = reference,
          .fused_axis = axis};
}

}  // namespace kiln::test
