#pragma once

#include <string>
#include <vector>

#include "runtime/compiler.hpp"

namespace kiln::runtime::cpu {

/// The arguments that make GCC or Clang treat `source` as NVRTC would, its own options included.
std::vector<std::string> host_options(const Source& source, bool is_clang);

}  // namespace kiln::runtime::cpu
