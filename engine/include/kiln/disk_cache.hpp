// Looking after the disk cache. Any of this is safe while other processes use it.
#pragma once

#include <kiln/export.hpp>
#include <kiln/options.hpp>

#include <chrono>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

namespace kiln {

/// A number of files, and the bytes that they take on disk.
struct CacheUsage {
  std::uint64_t files = 0;
  std::uint64_t size = 0;
};

struct CacheEntry {
  std::filesystem::path path;
  std::uint64_t size = 0;
  std::chrono::system_clock::time_point last_used;
  std::string label{};     ///< The kernel, the target and the variant.
  std::string compiler{};  ///< The identity of the compiler that made it.
  std::string damage{};    ///< Why it cannot be used; empty if it can.
};

/// The cache folder that an engine with the same options uses. Failures are file errors.
class KILN_API DiskCache {
 public:
  explicit DiskCache(EngineOptions options = {});

  const std::filesystem::path& folder() const { return folder_; }
  std::uint64_t max_size() const { return max_size_; }

  CacheUsage usage() const;
  /// Reads and checks every entry. The least recently used comes first.
  std::vector<CacheEntry> list() const;

  // These two delete only Kiln's own files, and return what they deleted.

  /// Deletes damaged entries, abandoned temporaries, and the least recently used entries beyond
  /// `size`, which is `max_size()` by default.
  CacheUsage prune(std::optional<std::uint64_t> size = {}) const;
  CacheUsage clear() const;

 private:
  std::filesystem::path folder_;
  std::uint64_t max_size_;
};

}  // namespace kiln
