#pragma once

#include <fmt/core.h>
#include <kiln/error.hpp>

namespace kiln::cli {

/// A mistake in the command line itself, for which the exit status is 2.
struct UsageError : std::runtime_error {
  using runtime_error::runtime_error;
};

template <typename... Args>
[[noreturn]] void fail_usage(fmt::format_string<const Args&...> format, const Args&... args) {
  throw UsageError(fmt::format(format, args...));
}

template <typename... Args>
[[noreturn]] void fail_file(fmt::format_string<const Args&...> format, const Args&... args) {
  throw Error(ErrorKind::file, fmt::format(format, args...));
}

}  // namespace kiln::cli
