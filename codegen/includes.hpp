#pragma once

#include <string_view>
#include <vector>

namespace kiln::codegen {

/// The operand of `#include` or `__has_include`.
struct Include {
  std::string_view spelling;  ///< With its quotes or angle brackets; empty if it is computed.

  bool is_quoted() const { return spelling.starts_with('"'); }
  std::string_view name() const { return spelling.substr(1, spelling.size() - 2); }
  /// Whether it is surely one of Kiln's headers or of CUDA's.
  bool is_known() const;
};

/// In order, whatever `#if` they are under. Their spellings view `text`, and do not overlap.
std::vector<Include> find_includes(std::string_view text);

}  // namespace kiln::codegen
