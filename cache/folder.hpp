#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "cache/file.hpp"
#include "cache/key.hpp"

namespace kiln::cache {

/// One of Kiln's files in a cache folder.
struct StoredFile {
  std::string path;
  std::uint64_t size;  ///< On disk: a whole number of blocks.
  std::chrono::system_clock::time_point last_used;
  bool is_temporary;  ///< Still being written, or left by a writer that died.
};

/// Deletes stored files, and counts those that went.
struct Removal {
  std::uint64_t files = 0;
  std::uint64_t size = 0;

  void remove(const std::string& path, std::uint64_t its_size);
};

/// The layout of a cache folder, and its upkeep. It holds no state, so the folder may change or
/// vanish between any two calls. Failures are file errors.
class Folder {
 public:
  explicit Folder(std::string root) : root_(std::move(root)) {}

  const std::string& root() const { return root_; }

  /// Entries are code that will run: throws unless the folder is safe from other users.
  bool exists_and_is_trusted() const;

  std::string entry_path(const Key& key, std::string_view producer) const;
  /// The same, for whoever produced the entry at the path `other_entry`.
  std::string entry_path_like(const Key& key, std::string_view other_entry) const;
  /// The key's entries from every producer.
  std::vector<std::string> entry_paths(const Key& key) const;
  /// Reads an entry's file, if it is there, and marks it as used if asked.
  static std::optional<std::string> read(const std::string& path, bool mark_used);
  /// Adds an entry's file, and evicts others if that takes the folder over `max_size`.
  void write(const Key& key, std::string_view producer, std::string_view file,
             std::uint64_t max_size) const;

  FileLock lock(const Key& key, std::chrono::milliseconds patience) const;

  /// Kiln's own entries and temporaries, the least recently used first.
  std::vector<StoredFile> scan() const;
  /// Deletes abandoned temporaries, and the least recently used entries beyond `max_size`.
  Removal prune(std::uint64_t max_size) const;
  /// Deletes all of Kiln's own files.
  Removal clear() const;

 private:
  std::string shard_path(const Key& key) const;
  File open_locks() const;
  File open_usage() const;
  void charge(std::uint64_t size, std::uint64_t max_size) const;

  std::string root_;
};

}  // namespace kiln::cache
