#pragma once

#include "codegen/call.hpp"

namespace kiln::codegen {

/// The dtype of each parameter. Arrays bind placeholders, outputs first, and are never cast.
std::vector<DType> bind_types(const Program& program, std::span<const Operand> arguments);

}  // namespace kiln::codegen
