#pragma once

#include <kiln/kernel.hpp>

namespace kiln::detail {

/// Runs one call of a kernel, as Kernel::launch describes it.
std::vector<Array> dispatch(KernelState& kernel, std::span<const Argument> arguments,
                            const CallOptions& options);

}  // namespace kiln::detail
