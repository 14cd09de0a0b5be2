#include "engine/recorder.hpp"

#include <fcntl.h>

#include "cache/file.hpp"
#include "core/fail.hpp"
#include "engine/kernel_json.hpp"

namespace kiln::detail {

void Recorder::record(const KernelEntry& kernel, std::string_view variant) {
  try {
    while (is_on_ && !try_to_record(kernel, variant)) {
    }
  } catch (const std::runtime_error& error) {
    if (is_on_.exchange(false)) log_.warn(fmt::format("KILN_RECORD stops: {}", error.what()));
  }
}

/// False if another writer replaced the file first, which leaves the lock on the old one.
bool Recorder::try_to_record(const KernelEntry& kernel, std::string_view variant) const {
  const cache::FileLock lock(cache::File::open(path_, O_RDWR | O_CREAT, 0666), 0,
                             std::chrono::seconds(30));
  if (lock.is_taken_elsewhere()) fail(ErrorKind::file, "{} stays locked", path_.native());
  const struct stat locked = lock.file().status();
  if (!S_ISREG(locked.st_mode)) fail(ErrorKind::file, "{} is not a file", path_.native());
  if (cache::File::open(path_, O_RDONLY).status().st_ino != locked.st_ino) return false;

  const std::string before = lock.file().read(limits::kernel_file);
  const std::string after = with_variant(before, path_, kernel, variant);
  if (after != before)
    cache::publish(std::filesystem::canonical(path_), after, locked.st_mode & 0777);
  return true;
}

}  // namespace kiln::detail
