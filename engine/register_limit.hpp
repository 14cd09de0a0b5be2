#pragma once

#include "runtime/compiler.hpp"

namespace kiln::detail {

/// Some schedules ask for several blocks on a multiprocessor, which limits a thread's registers.
/// Where the user's code needs more, this compiles it again without the limit.
runtime::Binary compile_with_enough_registers(const runtime::Compiler& compiler,
                                              runtime::Source source, runtime::Target target);

}  // namespace kiln::detail
