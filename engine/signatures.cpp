#include "engine/signatures.hpp"

#include <algorithm>
#include <set>

#include "core/limits.hpp"
#include "engine/suggestion.hpp"

namespace kiln::detail {
namespace {

using codegen::Parameter;
using codegen::Passing;
using codegen::Program;
using Names = std::vector<std::string>;
using Reach = Signature::Reach;

constexpr const char* every_array = "";
constexpr const char* loop_name = "_ind";

template <typename Select>
Names names_where(const Program& program, std::string Parameter::* name, Select select) {
  std::set<std::string> names;
  for (const Parameter& parameter : program.parameters) {
    if (select(parameter)) names.insert(parameter.*name);
  }
  return {names.begin(), names.end()};
}

void check_name(std::string_view key, const std::string& name, std::string_view what,
                const Names& choices) {
  if (std::ranges::count(choices, name) != 0) return;
  fail(ErrorKind::value, "key '{}': '{}' is no {}; {}", key, name, what, suggest(name, choices));
}

std::vector<TypeBinding> types_of(const KernelEntry& entry, const Program& program) {
  const Names placeholders =
      names_where(program, &Parameter::type, [](const auto& one) { return !one.dtype; });
  // Recorded variants name their own types.
  if (entry.types.empty() && !placeholders.empty() && !entry.variants.empty()) return {};
  const auto types = entry.types.empty() ? std::vector<TypeBinding>(1) : entry.types;
  for (const TypeBinding& binding : types) {
    for (const auto& [name, dtype] : binding) {
      check_name("types", name, "placeholder", placeholders);
    }
    for (const std::string& name : placeholders) {
      if (binding.contains(name)) continue;
      fail(ErrorKind::value, R"(key 'types': {0} needs dtypes, as in {{"{0}": ["float32"]}})",
           name);
    }
  }
  return types;
}

std::vector<RankBinding> ranks_of(const KernelEntry& entry, const Program& program) {
  Names arrays = names_where(program, &Parameter::name,
                             [](const auto& one) { return one.passing == Passing::raw; });
  if (program.sees_rank()) arrays.emplace_back(loop_name);
  for (const RankBinding& binding : entry.ndim) {
    if (binding.contains(every_array)) continue;
    for (const auto& [name, rank] : binding) check_name("ndim", name, "raw array", arrays);
  }
  if (arrays.empty()) return {{}};
  if (!entry.ndim.empty()) return entry.ndim;
  return {{{every_array, 1}}, {{every_array, 2}}, {{every_array, 3}}};
}

int rank_of(const std::string& name, const RankBinding& ranks) {
  if (ranks.contains(name)) return ranks.at(name);
  return ranks.contains(every_array) ? ranks.at(every_array) : 1;
}

/// Sets of inputs to pass as scalars.
std::map<Names, Reach> scalars_of(const KernelEntry& entry, const Program& program) {
  if (entry.scalars) {
    const Names inputs = names_where(program, &Parameter::name, [](const auto& one) {
      return !one.is_output && one.passing != Passing::pointer;
    });
    for (const std::string& name : *entry.scalars) check_name("scalars", name, "input", inputs);
    return {{*entry.scalars, Reach::common_layouts}};
  }
  // Scalars nearly always come first or last, or alone.
  Names inputs;
  for (int at = 0; at < program.input_count; ++at) {
    if (takes_either_form(program, at)) inputs.push_back(program.parameters[at].name);
  }
  std::map<Names, Reach> sets{{{}, Reach::common_layouts}};
  for (auto input = inputs.begin(); input != inputs.end(); ++input) {
    for (const Names& set :
         {Names{*input}, Names(inputs.begin(), input + 1), Names(input, inputs.end())}) {
      const bool leaves_nothing_to_reduce = program.is_reduction && set.size() == inputs.size();
      if (!leaves_nothing_to_reduce) sets.emplace(set, Reach::aligned_layouts);
    }
  }
  return sets;
}

Signature make_signature(const Program& program, const TypeBinding& types, const RankBinding& ranks,
                         const Names& scalars, Reach reach) {
  Signature signature{.reach = reach};
  for (int at = 0; at < program.parameter_count(); ++at) {
    const Parameter& parameter = program.parameters[at];
    const bool is_plain_input = parameter.passing == Passing::plain && !parameter.is_output;
    signature.slots.push_back(
        {.dtype = parameter.dtype ? *parameter.dtype : types.at(parameter.type),
         .is_scalar = parameter.passing == Passing::scalar ||
                      (is_plain_input && !takes_either_form(program, at)) ||
                      std::ranges::count(scalars, parameter.name) != 0,
         .rank = rank_of(parameter.name, ranks)});
  }
  if (program.sees_rank()) signature.loop_rank = rank_of(loop_name, ranks);
  return signature;
}

Signature signature_of(const Program& program, const codegen::Variant& variant) {
  Signature signature;
  for (const codegen::Binding& binding : variant.bindings) {
    signature.slots.push_back(
        {binding.dtype, binding.access == codegen::Access::scalar, binding.rank});
  }
  if (program.sees_rank()) signature.loop_rank = variant.loop_rank;
  return signature;
}

/// The signature that serves however the inputs are passed.
Signature with_arrays(const Program& program, Signature signature) {
  for (int at = 0; at < program.input_count; ++at) {
    if (takes_either_form(program, at)) signature.slots[at].is_scalar = false;
  }
  signature.reach = Reach::general;
  return signature;
}

}  // namespace

bool takes_either_form(const Program& program, int parameter) {
  return parameter < program.input_count &&
         program.parameters[parameter].passing == Passing::plain &&
         !program.usage.parameters[parameter].outside_map;
}

std::vector<Signature> signatures_of(const KernelEntry& entry, const Program& program) {
  std::vector<Signature> signatures;
  const auto add = [&](const Signature& signature) {
    signatures.insert(signatures.end(), {signature, with_arrays(program, signature)});
  };
  const auto scalar_sets = scalars_of(entry, program);
  const auto rank_sets = ranks_of(entry, program);
  const auto type_sets = types_of(entry, program);
  limits::combinations.check(type_sets.size() * rank_sets.size() * scalar_sets.size());
  for (const TypeBinding& types : type_sets) {
    for (const RankBinding& ranks : rank_sets) {
      for (const auto& [scalars, reach] : scalar_sets) {
        add(make_signature(program, types, ranks, scalars, reach));
      }
    }
  }
  for (const std::string& name : entry.variants) {
    try {
      add(signature_of(program, codegen::parse_variant(program, name)));
    } catch (const Error&) {
      fail(ErrorKind::value, "key 'variants': '{}' is no variant of it; record it again", name);
    }
  }
  return signatures;
}

}  // namespace kiln::detail
