#pragma once

#include "codegen/program.hpp"

namespace kiln::codegen {

/// Reads the tokens of a program's code. It never expands a macro, but assumes that each is used.
Usage find_usage(const Program& program);

}  // namespace kiln::codegen
