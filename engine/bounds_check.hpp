// KILN_CHECK_BOUNDS. The device's half is in codegen/device/kiln/carray.cuh.
#pragma once

#include <kiln/call.hpp>

#include <functional>

#include "codegen/program.hpp"
#include "engine/stream_state.hpp"

namespace kiln::detail {

inline constexpr const char* check_bounds_option = "-DKILN_CHECK_BOUNDS";
inline constexpr const char* bounds_fault_variable = "kiln_bounds_fault";

/// Calls `launch`, waits for its kernel, and throws an index error if that wrote to `fault`.
/// `created` are the outputs that follow `arguments`. A captured launch is not checked.
void launch_checked(const codegen::Program& program, std::span<const Argument> arguments,
                    std::span<const Array> created, void* fault, const StreamState& stream,
                    const std::function<void()>& launch);

}  // namespace kiln::detail
