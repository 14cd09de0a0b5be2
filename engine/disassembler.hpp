#pragma once

#include <string>
#include <string_view>

namespace kiln::detail {

/// The path of nvdisasm. Throws an `unavailable` error that says how to install it.
std::string find_disassembler();

/// The SASS of a cubin.
std::string disassemble(std::string_view cubin);

}  // namespace kiln::detail
