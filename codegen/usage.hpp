#pragma once

#include "codegen/program.hpp"

namespace kiln::codegen {

/// Reads the tokens of a program's code. It never expands a macro, but assumes that each is used.
Usage find_usage(const Program& program);

/// Limits the program's schedules by what the user's own headers do, and supplies the names that
/// their macros use. `is_complete` is false if some could not be read.
void heed_headers(Program& program, std::string_view headers, bool is_complete);

}  // namespace kiln::codegen
