#include "cache/file.hpp"

#include <fcntl.h>
#include <sys/random.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <filesystem>
#include <thread>

namespace kiln::cache {
namespace {

[[noreturn]] void fail_to(std::string_view action, std::string_view path) {
  fail(ErrorKind::file, "cannot {} {}: {}", action, path, std::strerror(errno));
}

/// Process ids repeat across the hosts and containers that share a folder, so they won't do.
std::uint64_t random_suffix() {
  std::uint64_t suffix = 0;
  if (getrandom(&suffix, sizeof suffix, 0) < 0) fail_to("name", "a temporary file");
  return suffix;
}

}  // namespace

std::optional<File> File::open_if_present(std::string path, int flags) {
  const int descriptor = ::open(path.c_str(), flags | O_CLOEXEC);
  if (descriptor >= 0) return File(descriptor, std::move(path));
  if (errno == ENOENT || errno == ENOTDIR) return std::nullopt;
  fail_to("open", path);
}

File File::open(std::string path, int flags, mode_t mode) {
  const int descriptor = ::open(path.c_str(), flags | O_CLOEXEC, mode);
  if (descriptor < 0) fail_to((flags & O_CREAT) != 0 ? "write" : "open", path);
  return {descriptor, std::move(path)};
}

File::~File() {
  if (descriptor_ >= 0) ::close(descriptor_);
}

struct stat File::status() const {
  struct stat status{};
  if (fstat(descriptor_, &status) != 0) fail_to("examine", path_);
  return status;
}

/// Reads until `bytes` has that size. False if the file ends first.
bool File::fill(std::string& bytes, std::size_t size) const {
  std::size_t filled = bytes.size();
  bytes.resize(size);
  for (ssize_t count = 1; filled < size && count > 0; filled += count) {
    count = TEMP_FAILURE_RETRY(::read(descriptor_, &bytes[filled], size - filled));
    if (count < 0) fail_to("read", path_);
  }
  bytes.resize(filled);
  return filled == size;
}

std::string File::read_some(std::size_t size) const {
  std::string bytes;
  fill(bytes, size);
  return bytes;
}

std::string File::read(const limits::Limit& limit, std::string start) const {
  // The size is only a guess: a pipe has none, and a file may grow.
  std::uint64_t size = std::max<std::uint64_t>(status().st_size, start.size());
  for (;; size = std::clamp(2 * size, size + 1, std::max(limit.most, size + 1))) {
    limit.check(size, path_);
    if (!fill(start, size + 1)) return start;
  }
}

void File::write(std::string_view bytes) const {
  while (!bytes.empty()) {
    const ssize_t count = TEMP_FAILURE_RETRY(::write(descriptor_, bytes.data(), bytes.size()));
    if (count < 0) fail_to("write", path_);
    bytes.remove_prefix(count);
  }
}

void File::resize(std::uint64_t size) const {
  if (ftruncate(descriptor_, static_cast<off_t>(size)) != 0) fail_to("write", path_);
}

void File::close() {
  if (::close(std::exchange(descriptor_, -1)) != 0) fail_to("write", path_);
}

std::string read_file(const std::string& path, const limits::Limit& limit) {
  return File::open(path, O_RDONLY).read(limit);
}

void publish(const std::string& path, std::string_view bytes, mode_t mode) {
  const std::string temporary = fmt::format("{}.{:016x}.tmp", path, random_suffix());
  File file = File::open(temporary, O_WRONLY | O_CREAT | O_EXCL, mode);
  try {
    file.write(bytes);
    file.close();
    if (rename(temporary.c_str(), path.c_str()) != 0) fail_to("write", path);
  } catch (const Error&) {
    unlink(temporary.c_str());
    throw;
  }
}

void make_private_folders(const std::string& path) {
  const auto make = [&] { return mkdir(path.c_str(), 0700) == 0 || errno == EEXIST; };
  if (make()) return;
  const std::string parent = std::filesystem::path(path).parent_path();
  if (errno == ENOENT && !parent.empty() && parent != path) make_private_folders(parent);
  if (!make()) fail_to("create", path);
}

FileLock::FileLock(File file, std::uint32_t byte, std::chrono::milliseconds patience)
    : file_(std::move(file)), byte_(byte) {
  using namespace std::chrono_literals;
  // The call that waits has no time limit, and the holder may be a stopped process. So poll.
  const auto deadline = std::chrono::steady_clock::now() + patience;
  for (auto pause = 1ms; !set(F_WRLCK) && (errno == EAGAIN || errno == EACCES);
       pause = std::min(2 * pause, 16ms)) {
    taken_elsewhere_ = std::chrono::steady_clock::now() >= deadline;
    if (taken_elsewhere_) return;
    std::this_thread::sleep_for(pause);
  }
}

// Closing the file would not be enough: a child forked meanwhile shares the lock.
FileLock::~FileLock() { set(F_UNLCK); }

bool FileLock::set(short type) const {
  struct flock range{};
  range.l_type = type;
  range.l_whence = SEEK_SET;
  range.l_start = byte_;
  range.l_len = 1;
  return fcntl(file_.descriptor(), F_OFD_SETLK, &range) == 0;
}

}  // namespace kiln::cache
