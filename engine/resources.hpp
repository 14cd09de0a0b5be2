#pragma once

#include <kiln/inspect.hpp>

#include "runtime/compiler.hpp"

namespace kiln::detail {

/// Reads what ptxas reported of the kernel `entry`, if the log has it. An empty `entry` means the
/// first. The plan gives the size of a block and its dynamic shared memory.
std::optional<Resources> read_resources(std::string_view log, std::string_view entry,
                                        const Plan& plan, runtime::Target target);

/// What all the functions in ptxas's report store to memory for want of registers.
int spilled_bytes(std::string_view log);

/// How many blocks of that size a multiprocessor holds; nothing for an unknown GPU.
std::optional<int> resident_blocks(const Resources& used, int threads, runtime::Target target);

}  // namespace kiln::detail
