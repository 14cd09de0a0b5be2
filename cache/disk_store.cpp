#include "cache/disk_store.hpp"

#include "cache/entry.hpp"
#include "core/fail.hpp"

namespace kiln::cache {

template <typename Step>
void DiskStore::tolerate(Step step) const {
  try {
    if (folder_.root().empty()) fail(ErrorKind::file, "there is no home; set KILN_CACHE_DIR");
    step();
  } catch (const Error& error) {
    if (warned_.test_and_set()) return;
    options_.warn(fmt::format("disk cache: {} (kernels will be compiled instead)", error.what()));
  }
}

std::optional<std::string> DiskStore::read(const std::string& path, const Key& key) const {
  std::optional<std::string> value;
  tolerate([&] {
    const auto file = Folder::read(path, /*mark_used=*/true);
    if (!file) return;
    try {
      const Entry entry = Entry::decode(*file);
      if (entry.key != key.text()) fail(ErrorKind::file, "it holds another key");
      value = entry.value;
    } catch (const Error& error) {
      fail(ErrorKind::file, "ignoring {}: {}", path, error.what());
    }
  });
  return value;
}

std::optional<std::string> DiskStore::find(const Key& key,
                                           const std::optional<std::string>& producer) const {
  bool is_usable = false;
  tolerate([&] { is_usable = folder_.exists_and_is_trusted(); });
  if (!is_usable) return std::nullopt;
  if (producer) return read(folder_.entry_path(key, *producer), key);
  return find_from_any_producer(key);
}

// Most entries share a producer, and guessing it saves listing a shard that grows with the cache.
std::optional<std::string> DiskStore::find_from_any_producer(const Key& key) const {
  const std::scoped_lock lock(mutex_);
  if (!last_listed_.empty()) {
    if (auto value = read(folder_.entry_path_like(key, last_listed_), key)) return value;
  }
  for (const std::string& path : folder_.entry_paths(key)) {
    last_listed_ = path;
    if (auto value = read(path, key)) return value;
  }
  return std::nullopt;
}

std::string DiskStore::find_or_make(const Key& key, const Producer& producer) const {
  if (auto value = find(key, producer.identity)) return *std::move(value);

  std::optional<FileLock> lock;
  tolerate([&] { lock.emplace(folder_.lock(key, options_.patience)); });
  if (auto value = find(key, producer.identity)) return *std::move(value);

  std::string value = producer.make();
  tolerate([&] {
    const Entry entry{producer.label, key.text(), producer.identity, value};
    folder_.write(key, producer.identity, entry.encode(), options_.max_size);
  });
  return value;
}

}  // namespace kiln::cache
