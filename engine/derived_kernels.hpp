// Kernels written from the user's, which do its work a part at a time. They take the user's inputs,
// then some of their own, and give `i`, `_J`, `_i` and the sizes the values of the whole call.
#pragma once

#include <kiln/definition.hpp>

#include <memory>

#include "codegen/program.hpp"

namespace kiln::detail {

class KernelState;

/// The most parameters that leave room for those which `ReductionParts::part` adds.
inline constexpr int max_parameters_in_parts = codegen::max_parameters - 6;

struct DerivedKernels {
  std::shared_ptr<KernelState> part;
  std::shared_ptr<KernelState> finish;  ///< Reductions only, as is the next.
  std::int64_t total_bytes = 0;
};

/// A map with two more inputs: its first position, and the size of the whole loop.
Definition map_part(const ElementwiseDefinition& map, const codegen::Program& program);

/// Describes a reduction's parts, for one set of dtypes. A parameter that one of them has no use
/// for stays as a scalar, which binds its placeholder.
struct ReductionParts {
  const Definition& definition;
  const codegen::Program& program;
  DType first_output;
  bool is_wide;  ///< Whether `_J` needs 64 bits.

  /// Takes every parameter as an input, then the positions and whether to accumulate. Its output is
  /// the first byte of each total. In PyCUDA's form it only has another `dtype_out`.
  Definition part() const;
  /// Takes the inputs, the positions, the first byte of each total, and the outputs. The positions
  /// are the first term, the first output, and the counts of inputs and of outputs.
  Definition finish() const;
  /// Takes every parameter as a scalar, and gives the size of the accumulator.
  Definition measure() const;
};

}  // namespace kiln::detail
