// For sm_90 and sm_100, the assembler of CUDA 12.8 to 13.3 merges two integer maxima, or minima,
// into one instruction and forgets to negate its operand: max(max(a, -b), c) gives max(a, b, c).
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace kiln::runtime::cuda {

/// The same PTX with its negations in a form that the assembler keeps. Nothing if no negation
/// reaches an integer minimum or maximum.
std::optional<std::string> protect_negated_extremes(std::string_view ptx);

}  // namespace kiln::runtime::cuda
