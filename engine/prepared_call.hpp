#pragma once

#include <kiln/call.hpp>

#include "codegen/overlap.hpp"
#include "codegen/plan.hpp"
#include "engine/kernel_state.hpp"

namespace kiln::detail {

/// All that a call needs besides its addresses and the values of its scalars.
struct PreparedCall {
  std::vector<DType> dtypes;  ///< Of each parameter.
  Dims result_shape;          ///< Of the outputs that the call must create.
  std::vector<codegen::Hazard> hazards;

  bool has_elements = false;
  runtime::FunctionHandle function{};
  void* bounds_fault = nullptr;  ///< See LoadedFunction.
  runtime::LaunchGeometry geometry;
  std::vector<int> scalars_in_memory;  ///< See LoadedLaunch.
  codegen::ArgumentBlock block;
  std::vector<void*> pointers;  ///< To each argument in `block`.
};

/// Throws an error that names the kernel and the argument, if the call is not a valid one.
codegen::BoundCall bind_arguments(const codegen::Program& program,
                                  std::span<const Argument> arguments, const LoopOptions& options);

/// Checks, plans and builds a call, or finds that this thread has done so for the same types and
/// layout: then it takes no lock and no allocation. The result is the thread's own to fill in,
/// until it next calls this.
PreparedCall& prepare(KernelState& kernel, std::span<const Argument> arguments,
                      const LoopOptions& options, bool aliased);

}  // namespace kiln::detail
