// The POSIX calls that the cache rests on. Failures are file errors that name the path.
#pragma once

#include <sys/stat.h>

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "core/limits.hpp"

namespace kiln::cache {

/// An open file, which child processes do not inherit.
class File {
 public:
  /// Nothing if there is no such file.
  static std::optional<File> open_if_present(std::string path, int flags);
  /// With O_CREAT, a new file gets `mode` less the umask.
  static File open(std::string path, int flags, mode_t mode = 0600);

  File(File&& other) noexcept
      : descriptor_(std::exchange(other.descriptor_, -1)), path_(std::move(other.path_)) {}
  File& operator=(File&&) = delete;
  ~File();

  int descriptor() const { return descriptor_; }
  struct stat status() const;
  /// Fewer bytes only if the file ends first.
  std::string read_some(std::size_t size) const;
  /// `start`, and then all that is left of the file. Throws rather than pass the limit.
  std::string read(const limits::Limit& limit, std::string start = {}) const;
  void write(std::string_view bytes) const;
  void resize(std::uint64_t size) const;
  /// Unlike the destructor, reports the write errors that a network file system holds back.
  void close();

 private:
  File(int descriptor, std::string path) : descriptor_(descriptor), path_(std::move(path)) {}

  bool fill(std::string& bytes, std::size_t size) const;

  int descriptor_;
  std::string path_;
};

std::string read_file(const std::string& path, const limits::Limit& limit = limits::bundle);

/// Gives `path` these contents by one rename, so that readers see the old file or the new one. The
/// temporary beside it is named "<path>.<random>.tmp".
void publish(const std::string& path, std::string_view bytes, mode_t mode);

/// Creates the folder and any that are missing above it, for this user alone.
void make_private_folders(const std::string& path);

/// Holds one byte of a lock file against other threads and processes. The system releases it if
/// the process dies.
class FileLock {
 public:
  /// Waits no longer than `patience`, and then goes on without the lock.
  FileLock(File file, std::uint32_t byte, std::chrono::milliseconds patience);
  FileLock(FileLock&&) = default;
  ~FileLock();

  const File& file() const { return file_; }
  /// Whether someone else still has it. False on a file system that has no locks.
  bool is_taken_elsewhere() const { return taken_elsewhere_; }

 private:
  bool set(short type) const;

  File file_;
  std::uint32_t byte_;
  bool taken_elsewhere_ = false;
};

}  // namespace kiln::cache
