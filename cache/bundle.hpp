#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>

#include "cache/key.hpp"

namespace kiln::cache {

/// Keys and values in one read-only file. It views the file's bytes, which must outlive it.
class Bundle {
 public:
  /// Key texts and their values. They are sorted, so the same items always give the same file.
  using Items = std::map<std::string, std::string>;

  static std::string encode(const Items& items);
  static bool is_bundle(std::string_view file);
  /// The bytes of a bundle, or of the kernel file that may stand in its place and has a lower
  /// limit.
  static std::string read(const std::string& path);

  /// Checks all of `file`, and throws a file error that says what is wrong with it.
  explicit Bundle(std::string_view file);

  std::optional<std::string_view> find(const Key& key) const;

 private:
  std::unordered_map<std::string_view, std::string_view> items_;
};

}  // namespace kiln::cache
