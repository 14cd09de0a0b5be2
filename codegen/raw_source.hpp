// The source of a raw module: the user's code, then a table of each kernel's parameters.
#pragma once

#include <kiln/definition.hpp>

#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace kiln::codegen {

/// The name that compiler messages give the user's code.
inline constexpr std::string_view raw_source_name = "code";

/// The `extern "C"` kernels that `code` plainly defines, sorted. Those that depend on a macro, an
/// `#if` or a header are left out: only a compiler can list them.
std::vector<std::string> find_plain_kernels(std::string_view code);

/// The code with a table for each of `kernels`, and for each name expression.
std::string emit_raw_source(const RawDefinition& definition, std::span<const std::string> kernels);

/// The variable that holds the table of an `extern "C"` kernel, or of a name expression by index.
std::string table_name(std::string_view kernel);
std::string table_name(std::size_t name_expression);

}  // namespace kiln::codegen
