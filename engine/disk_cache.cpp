#include <kiln/disk_cache.hpp>

#include "cache/entry.hpp"
#include "cache/folder.hpp"
#include "core/fail.hpp"
#include "engine/settings.hpp"

namespace kiln {

DiskCache::DiskCache(EngineOptions options) {
  const detail::Settings settings = detail::resolve(std::move(options));
  if (settings.cache_dir.empty()) fail(ErrorKind::file, "there is no home; set KILN_CACHE_DIR");
  folder_ = settings.cache_dir;
  max_size_ = settings.cache_max_size;
}

CacheUsage DiskCache::usage() const {
  const cache::Folder folder(folder_);
  CacheUsage usage;
  if (!folder.exists_and_is_trusted()) return usage;
  for (const cache::StoredFile& file : folder.scan()) {
    usage.files += file.is_temporary ? 0 : 1;
    usage.size += file.size;
  }
  return usage;
}

std::vector<CacheEntry> DiskCache::list() const {
  const cache::Folder folder(folder_);
  std::vector<CacheEntry> entries;
  if (!folder.exists_and_is_trusted()) return entries;
  for (const cache::StoredFile& file : folder.scan()) {
    if (file.is_temporary) continue;
    CacheEntry listed{file.path, file.size, file.last_used};
    try {
      const auto bytes = cache::Folder::read(file.path, /*mark_used=*/false);
      if (!bytes) continue;
      const auto entry = cache::Entry::decode(*bytes);
      listed.label = entry.label;
      listed.compiler = entry.producer;
      if (folder.entry_path(cache::Key(std::string(entry.key)), entry.producer) != file.path) {
        listed.damage = "it holds another key";
      }
    } catch (const Error& error) {
      listed.damage = error.what();
    }
    entries.push_back(std::move(listed));
  }
  return entries;
}

CacheUsage DiskCache::prune(std::optional<std::uint64_t> size) const {
  cache::Removal removal;
  for (const CacheEntry& entry : list()) {
    if (!entry.damage.empty()) removal.remove(entry.path, entry.size);
  }
  const cache::Removal evicted = cache::Folder(folder_).prune(size.value_or(max_size_));
  return {removal.files + evicted.files, removal.size + evicted.size};
}

CacheUsage DiskCache::clear() const {
  const cache::Removal removal = cache::Folder(folder_).clear();
  return {removal.files, removal.size};
}

}  // namespace kiln
