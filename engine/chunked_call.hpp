#pragma once

#include <kiln/kernel.hpp>

#include "codegen/call.hpp"

namespace kiln::detail {

/// Runs a call a chunk at a time, so that copies and kernels overlap and the arrays need not fit on
/// the device. `arguments` has every output, of which the first `passed` were the caller's. Those
/// that `is_streamed` picks are in host memory, and the other arrays on the device.
///
/// Returns false, having changed nothing, if it needs code that cannot be compiled here.
bool run_in_chunks(KernelState& kernel, const codegen::BoundCall& call,
                   std::span<const Argument> arguments, int passed, const CallOptions& options);

/// Whether a parameter's array is cut into chunks, and not needed whole.
bool is_streamed(const codegen::Parameter& parameter);

/// The most that one chunk of all the arrays takes.
std::int64_t chunk_bytes(const KernelState& kernel);

}  // namespace kiln::detail
