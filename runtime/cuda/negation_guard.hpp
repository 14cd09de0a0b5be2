// CUDA's assembler gets integer negations wrong in two ways.
//
// - For sm_90 and sm_100, it merges two signed maxima, or minima, into one instruction and forgets
//   to negate its operand: max(max(a, -b), c) gives max(a, b, c). Seen in CUDA 12.8 to 13.3.
// - For every target, it takes the negation or absolute value of 16 bits in 32, and lets what needs
//   their sign read all 32: -(-32768) compares and widens as 32768. Seen in CUDA 13.0.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace kiln::runtime::cuda {

struct GuardedPtx {
  std::string text;
  int oldest_sm_at_risk;
};

/// The same PTX with its negations in forms that the assembler gets right. Nothing if no negation
/// reaches an instruction that would show either fault.
std::optional<GuardedPtx> guard_negations(std::string_view ptx);

}  // namespace kiln::runtime::cuda
