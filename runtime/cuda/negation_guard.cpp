#include "runtime/cuda/negation_guard.hpp"

#include <fmt/format.h>

#include "runtime/cuda/ptx.hpp"
#include "runtime/toolchain.hpp"

namespace kiln::runtime::cuda {
namespace {

/// NVRTC writes `neg`. The other forms come from inline assembly.
std::optional<std::string_view> negated_operand(const Instruction& instruction) {
  if (!is_one_of(instruction.name,
                 {"neg.s16", "neg.s32", "sub.s16", "sub.s32", "mul.lo.s16", "mul.lo.s32"})) {
    return std::nullopt;
  }
  const std::vector<std::string_view> sources = operands_in(instruction.sources);
  if (sources.size() == 1) return sources[0];
  if (sources.size() != 2) return std::nullopt;
  if (instruction.name.starts_with("sub") && sources[0] == "0") return sources[1];
  if (instruction.name.starts_with("mul") && sources[1] == "-1") return sources[0];
  return std::nullopt;
}

bool negates(const Instruction& instruction) { return negated_operand(instruction).has_value(); }

bool is_signed_extreme(const Instruction& instruction) {
  return is_one_of(instruction.name, {"min.s16", "max.s16", "min.s32", "max.s32", "min.s32.relu",
                                      "max.s32.relu", "min.relu.s32", "max.relu.s32"});
}

bool may_outgrow_16_bits(const Instruction& instruction) {
  return instruction.name == "abs.s16" ||
         (instruction.name.ends_with(".s16") && negates(instruction));
}

bool needs_sign_of_16_bits(const Instruction& instruction) {
  const std::string_view name = instruction.name;
  return name.ends_with(".s16") && !name.starts_with("st.") && !name.starts_with("cvt.rn.") &&
         !is_one_of(name, {"mov.s16", "selp.s16", "add.s16", "sub.s16", "neg.s16", "mul.lo.s16",
                           "mad.lo.s16"});
}

std::optional<std::string> safe_form(const Instruction& instruction) {
  const auto& [text, predicate, name, target, sources] = instruction;
  if (const std::optional<std::string_view> operand = negated_operand(instruction)) {
    return fmt::format("{0} not.b{1} {2}, {3}; {0} add.s{1} {2}, {2}, 1;", predicate,
                       name.substr(name.size() - 2), target, *operand);
  }
  if (name != "abs.s16") return std::nullopt;
  return fmt::format(
      "{{ .reg .b32 kiln_wide; cvt.s32.s16 kiln_wide, {}; abs.s32 kiln_wide, kiln_wide; "
      "{} cvt.u16.u32 {}, kiln_wide; }}",
      sources, predicate, target);
}

}  // namespace

std::optional<GuardedPtx> guard_negations(std::string_view ptx) {
  constexpr int any_sm = 0;
  constexpr int first_sm_that_merges = 90;
  std::optional<GuardedPtx> guarded;
  for (const PtxFunction& function : functions_in(ptx)) {
    const bool misreads = function.reaches(may_outgrow_16_bits, needs_sign_of_16_bits);
    if (!misreads && !function.reaches(negates, is_signed_extreme)) continue;
    if (!guarded) guarded = {"", first_sm_that_merges};
    if (misreads) guarded->oldest_sm_at_risk = any_sm;
    for (const Instruction& instruction : function.instructions) {
      const std::optional<std::string> safe = safe_form(instruction);
      if (!safe) continue;
      guarded->text.append(ptx.begin(), instruction.text.begin()).append(*safe);
      ptx = {instruction.text.end(), ptx.end()};
    }
  }
  if (guarded) guarded->text += ptx;
  return guarded;
}

}  // namespace kiln::runtime::cuda
