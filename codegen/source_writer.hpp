#pragma once

#include <fmt/core.h>

#include <string>
#include <string_view>

namespace kiln::codegen {

/// Builds a source file in which diagnostics point at the user's own strings.
class SourceWriter {
 public:
  explicit SourceWriter(std::string_view kernel_name) : kernel_name_(kernel_name) {}

  template <typename... Args>
  void line(fmt::format_string<const Args&...> format, const Args&... args) {
    append(format, fmt::make_format_args(args...));
  }

  /// Writes one of the user's strings, which diagnostics will call "kernel.field". `closer` follows
  /// on a line that counts as theirs too, since a missing `;` or `)` is only noticed there.
  void user_code(std::string_view field, std::string_view code, std::string_view closer);

  std::string finish() && { return std::move(text_); }

 private:
  void append(fmt::string_view format, fmt::format_args args);

  std::string_view kernel_name_;
  std::string text_;
};

}  // namespace kiln::codegen
