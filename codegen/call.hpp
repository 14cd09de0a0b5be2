// Matches a call's arguments to a program's parameters: their types, then their shapes.
#pragma once

#include <kiln/loop_options.hpp>

#include <span>
#include <vector>

#include "codegen/program.hpp"

namespace kiln::codegen {

/// An argument, as far as planning needs it.
struct Operand {
  DType dtype = DType::float32;
  bool is_scalar = false;
  Dims shape;
  Dims strides;  ///< In bytes, each a multiple of the element's size.
  std::uintptr_t address = 0;
};

struct BoundCall {
  /// One for each parameter, in the parameter's dtype. Outputs that were left out are C-ordered.
  std::vector<Operand> operands;
  Dims loop_shape;
  std::vector<bool> reduced;  ///< For each axis of the loop.
  /// Pointer kernels: `i` is `first + step * position`.
  std::int64_t first = 0;
  std::int64_t step = 1;
};

/// Throws an error that names the kernel and the argument, if the call is not a valid one.
BoundCall bind(const Program& program, std::span<const Operand> arguments,
               const LoopOptions& options);

/// The operand's strides in bytes when it is stretched to `shape`.
Dims broadcast_strides(const Operand& operand, const Dims& shape);

}  // namespace kiln::codegen
