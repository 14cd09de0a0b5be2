#pragma once

#include <fmt/core.h>

#include "cache/digest.hpp"

namespace kiln::fuzz {

/// A file of these fields with the right checksum, which a fuzzer could never guess.
inline std::string sealed(std::string_view format, std::string_view fields) {
  return fmt::format("{} 1 {}\n{}", format, cache::Digest::of(fields).hex(), fields);
}

}  // namespace kiln::fuzz
