#pragma once

#include <cstdint>
#include <cstdlib>
#include <string>

namespace kiln::test {

/// A number from the environment. docs/testing.md lists them.
inline std::int64_t setting(const char* name, std::int64_t otherwise) {
  const char* const value = std::getenv(name);
  return value != nullptr ? std::stoll(value) : otherwise;
}

}  // namespace kiln::test
