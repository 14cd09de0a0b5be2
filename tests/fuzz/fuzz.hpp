// What the fuzzers share. An Error is a proper refusal; any other exception is a finding.
#pragma once

#include <fmt/core.h>
#include <kiln/error.hpp>

#include <cstdlib>
#include <optional>
#include <string_view>
#include <vector>

namespace kiln::fuzz {

inline void require(bool holds, std::string_view claim) {
  if (holds) return;
  fmt::print(stderr, "it is not true that {}\n", claim);
  std::abort();
}

/// What `step` returns, or nothing if it refuses its input.
template <typename Step>
auto attempt(Step step) -> std::optional<decltype(step())> {
  try {
    return step();
  } catch (const Error& error) {
    require(*error.what() != '\0', "a refusal names its cause");
    return std::nullopt;
  }
}

/// Removes the text up to the next `separator`, and that too.
inline std::string_view take_part(std::string_view& text, char separator) {
  const std::string_view part = text.substr(0, text.find(separator));
  text.remove_prefix(std::min(part.size() + 1, text.size()));
  return part;
}

/// Each fuzzer defines it.
void try_input(std::string_view input);

}  // namespace kiln::fuzz

// NOLINTNEXTLINE(readability-identifier-naming, misc-definitions-in-headers): libFuzzer's entry.
extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {
  kiln::fuzz::try_input({data, size});
  return 0;
}
