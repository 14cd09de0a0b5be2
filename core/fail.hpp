#pragma once

#include <fmt/core.h>
#include <kiln/error.hpp>

namespace kiln {

[[noreturn]] void throw_formatted(ErrorKind kind, fmt::string_view format, fmt::format_args args);

/// Throws an Error whose message is built only now, off the caller's fast path.
template <typename... Args>
[[noreturn]] void fail(ErrorKind kind, fmt::format_string<const Args&...> format,
                       const Args&... args) {
  throw_formatted(kind, format, fmt::make_format_args(args...));
}

}  // namespace kiln
