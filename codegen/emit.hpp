#pragma once

#include <string>

#include "codegen/variant.hpp"

namespace kiln::codegen {

/// Of device/kiln/operands.cuh. Defined as 0, it lifts the limit on a thread's registers.
inline constexpr std::string_view least_blocks_macro = "KILN_LEAST_BLOCKS";

/// The name of the `extern "C"` kernel. Its prefix keeps it clear of keywords and of the preamble.
std::string entry_name(const Program& program);

/// The source of one variant, for either device: the user's code, handed to a schedule.
std::string emit(const Program& program, const Variant& variant);

}  // namespace kiln::codegen
