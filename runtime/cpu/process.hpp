#pragma once

#include <string>
#include <vector>

#include "runtime/cpu/temp_folder.hpp"

namespace kiln::runtime::cpu {

struct Finished {
  bool succeeded;
  std::string output;  ///< Both stdout and stderr.
};

/// Runs a program, given by its path, with no shell. Its messages are in English, and its
/// temporary files go to `scratch`.
Finished run_program(std::vector<std::string> command, const TempFolder& scratch);

}  // namespace kiln::runtime::cpu
