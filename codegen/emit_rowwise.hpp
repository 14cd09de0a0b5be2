#pragma once

#include "codegen/kernel_writer.hpp"

namespace kiln::codegen {

/// A kernel whose code makes passes over `kiln_row`. Each pass is a lambda that starts with
/// KILN_ELEMENT. `loop_prep` runs once, and sees only the scalars.
std::string emit_rowwise(KernelWriter kernel);

}  // namespace kiln::codegen
