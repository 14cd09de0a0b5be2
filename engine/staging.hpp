#pragma once

#include <kiln/kernel.hpp>

namespace kiln::detail {

/// Runs a call whose arrays are all in host memory: up to the device, and the results back.
std::vector<Array> dispatch_from_host(KernelState& kernel, std::span<const Argument> arguments,
                                      const CallOptions& options);

}  // namespace kiln::detail
