// <root>/abc/abc<29 more digits of the key's digest>-<the producer's digest>.kiln
// <root>/kiln.locks   empty; each key locks one byte of it
// <root>/kiln.usage   one byte long for each block in use
#include "cache/folder.hpp"

#include <dirent.h>
#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <memory>

#include "core/fail.hpp"

namespace kiln::cache {
namespace {

namespace fs = std::filesystem;
using namespace std::chrono_literals;

constexpr std::size_t shard_digits = 3;
constexpr std::string_view entry_suffix = ".kiln";
constexpr const char* locks_name = "/kiln.locks";
constexpr const char* usage_name = "/kiln.usage";

constexpr std::uint64_t block_size = 4096;
constexpr auto longest_write = 10min;  // An older temporary has lost its writer.
constexpr std::uint32_t eviction_byte = 0;

std::uint64_t blocks_of(std::uint64_t size) { return (size + block_size - 1) / block_size; }

/// Whether `name` fits `pattern`, in which '#' stands for a hexadecimal digit.
bool fits(std::string_view name, std::string_view pattern) {
  return std::ranges::equal(name, pattern, [](char c, char wanted) {
    return wanted == '#' ? (c >= '0' && c <= '9') || (c >= 'a' && c <= 'f') : c == wanted;
  });
}

const std::string& entry_pattern() {
  static const std::string pattern =
      fmt::format("{0}-{0}{1}", std::string(Digest::hex_size, '#'), entry_suffix);
  return pattern;
}

/// The paths in `folder` whose names fit one of the patterns. None if the folder cannot be read:
/// another process may be deleting it.
std::vector<std::string> find_in(const std::string& folder,
                                 std::initializer_list<std::string_view> patterns) {
  std::vector<std::string> paths;
  const auto close = [](DIR* open) { closedir(open); };
  const std::unique_ptr<DIR, decltype(close)> listing(opendir(folder.c_str()));
  while (const dirent* child = listing ? readdir(listing.get()) : nullptr) {
    const auto is_fit = [&](std::string_view pattern) { return fits(child->d_name, pattern); };
    if (std::ranges::any_of(patterns, is_fit)) paths.push_back(folder + '/' + child->d_name);
  }
  return paths;
}

void check_private(const std::string& path, const struct stat& status) {
  if (status.st_uid != geteuid() && status.st_uid != 0) {
    fail(ErrorKind::file, "{} belongs to another user; set KILN_CACHE_DIR to a folder of your own",
         path);
  }
  if ((status.st_mode & (S_IWGRP | S_IWOTH)) != 0) {
    fail(ErrorKind::file, "other users can write to {}; to trust it, run chmod go-w on it", path);
  }
}

}  // namespace

void Removal::remove(const std::string& path, std::uint64_t its_size) {
  if (unlink(path.c_str()) != 0) return;
  ++files;
  size += its_size;
  rmdir(fs::path(path).parent_path().c_str());  // Refused unless the shard is now empty.
}

bool Folder::exists_and_is_trusted() const {
  struct stat status{};
  if (stat(root_.c_str(), &status) != 0) return false;
  if (!S_ISDIR(status.st_mode)) fail(ErrorKind::file, "{} is not a folder", root_);
  check_private(root_, status);
  return true;
}

std::string Folder::shard_path(const Key& key) const {
  return root_ + '/' + key.digest().hex().substr(0, shard_digits);
}

std::string Folder::entry_path_like(const Key& key, std::string_view other_entry) const {
  const std::size_t tail = entry_pattern().size() - Digest::hex_size;
  return fmt::format("{}/{}{}", shard_path(key), key.digest().hex(),
                     other_entry.substr(other_entry.size() - tail));
}

std::string Folder::entry_path(const Key& key, std::string_view producer) const {
  return fmt::format("{}/{}-{}{}", shard_path(key), key.digest().hex(), Digest::of(producer).hex(),
                     entry_suffix);
}

std::vector<std::string> Folder::entry_paths(const Key& key) const {
  return find_in(shard_path(key), {key.digest().hex() + entry_pattern().substr(Digest::hex_size)});
}

std::optional<std::string> Folder::read(const std::string& path, bool mark_used) {
  // Without O_NONBLOCK, a named pipe in the entry's place would hang the process.
  const auto file = File::open_if_present(path, O_RDONLY | O_NONBLOCK);
  if (!file) return std::nullopt;
  const struct stat status = file->status();
  if (!S_ISREG(status.st_mode) || std::cmp_greater(status.st_size, limits::binary.most)) {
    fail(ErrorKind::file, "{} is not a cache entry", path);
  }
  check_private(path, status);
  if (mark_used) futimens(file->descriptor(), nullptr);  // A read-only cache still serves.
  return file->read_some(status.st_size);
}

void Folder::write(const Key& key, std::string_view producer, std::string_view file,
                   std::uint64_t max_size) const {
  if (blocks_of(file.size()) * block_size > std::min(max_size, limits::binary.most)) return;
  const auto attempt = [&] {
    make_private_folders(shard_path(key));
    if (exists_and_is_trusted()) publish(entry_path(key, producer), file, 0600);
  };
  try {
    attempt();
  } catch (const Error&) {
    attempt();  // An eviction may have removed the shard while it was still empty.
  }
  charge(file.size(), max_size);
}

File Folder::open_locks() const { return File::open(root_ + locks_name, O_RDWR | O_CREAT); }

File Folder::open_usage() const {
  return File::open(root_ + usage_name, O_WRONLY | O_APPEND | O_CREAT);
}

FileLock Folder::lock(const Key& key, std::chrono::milliseconds patience) const {
  if (!exists_and_is_trusted()) make_private_folders(root_);
  // Some network file systems take only 31-bit offsets. Keys that share a byte merely take turns.
  const auto byte = static_cast<std::uint32_t>(eviction_byte + 1 + (key.digest().low >> 34));
  return {open_locks(), byte, patience};
}

// Appending is atomic, so the length of a file makes a shared counter that needs no lock and cannot
// be corrupt. It only says when to scan, and each scan sets it right.
void Folder::charge(std::uint64_t size, std::uint64_t max_size) const {
  const auto counted = [&] { return open_usage().status().st_size * block_size; };
  const bool was_lost = counted() == 0;
  open_usage().write(std::string(blocks_of(size), '\0'));
  if (was_lost) prune(max_size);
  // Writers that find the lock taken leave their excess to its holder, who so must look again.
  while (counted() > max_size) {
    const FileLock evicting(open_locks(), eviction_byte, 0ms);
    if (evicting.is_taken_elsewhere()) return;
    prune(max_size - max_size / 10);  // The room left over makes scans rare.
  }
}

std::vector<StoredFile> Folder::scan() const {
  const std::string temporary_pattern = entry_pattern() + ".################.tmp";
  std::vector<StoredFile> files;
  for (const std::string& shard : find_in(root_, {std::string(shard_digits, '#')})) {
    if (std::error_code ignored; fs::is_symlink(shard, ignored)) continue;
    for (const std::string& path : find_in(shard, {entry_pattern(), temporary_pattern})) {
      struct stat status{};
      if (lstat(path.c_str(), &status) != 0 || !S_ISREG(status.st_mode)) continue;
      const auto used = std::chrono::system_clock::from_time_t(status.st_mtim.tv_sec) +
                        std::chrono::nanoseconds(status.st_mtim.tv_nsec);
      files.push_back(
          {path, blocks_of(status.st_size) * block_size, used, !path.ends_with(entry_suffix)});
    }
  }
  std::ranges::sort(files, {}, &StoredFile::last_used);
  return files;
}

Removal Folder::prune(std::uint64_t max_size) const {
  Removal removal;
  if (!exists_and_is_trusted()) return removal;
  const File usage = open_usage();
  const off_t counted_before = usage.status().st_size;

  const std::vector<StoredFile> files = scan();
  const auto abandoned_before = std::chrono::system_clock::now() - longest_write;
  std::uint64_t size = 0;
  for (const StoredFile& file : files) size += file.is_temporary ? 0 : file.size;
  for (const StoredFile& file : files) {
    if (file.is_temporary) {
      if (file.last_used < abandoned_before) removal.remove(file.path, file.size);
    } else if (size > max_size) {
      removal.remove(file.path, file.size);
      size -= file.size;
    }
  }

  const off_t added_meanwhile = std::max<off_t>(0, usage.status().st_size - counted_before);
  usage.resize(size / block_size + added_meanwhile);
  return removal;
}

Removal Folder::clear() const {
  Removal removal;
  for (const StoredFile& file : scan()) removal.remove(file.path, file.size);
  for (const char* name : {locks_name, usage_name}) unlink((root_ + name).c_str());
  return removal;
}

}  // namespace kiln::cache
