#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace kiln::cache {

/// XXH3's 128 bits. It guards against accidents, not against forgery.
struct Digest {
  std::uint64_t high = 0;
  std::uint64_t low = 0;

  static constexpr std::size_t hex_size = 32;

  static Digest of(std::string_view bytes);
  std::string hex() const;
};

}  // namespace kiln::cache
