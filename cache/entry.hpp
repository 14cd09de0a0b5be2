#pragma once

#include <string>
#include <string_view>

namespace kiln::cache {

/// What one file of the disk cache holds.
struct Entry {
  std::string_view label;     ///< Says what it is, for people.
  std::string_view key;       ///< The key's whole text.
  std::string_view producer;  ///< The identity of the compiler that made it.
  std::string_view value;

  std::string encode() const;
  /// Views `file`. Throws a file error that says what is wrong with it.
  static Entry decode(std::string_view file);
};

}  // namespace kiln::cache
