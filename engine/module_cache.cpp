#include "engine/module_cache.hpp"

#include <algorithm>

namespace kiln::detail {

std::shared_ptr<runtime::Module> ModuleCache::load(std::shared_ptr<const runtime::Binary> binary) {
  constexpr std::size_t capacity = 256;
  Entry evicted;  // Unloads after the lock is gone.
  const std::scoped_lock lock(mutex_);
  const auto found = std::ranges::find(entries_, binary, &Entry::binary);
  if (found != entries_.end()) return found->module;

  std::shared_ptr<runtime::Module> module = device_.load(binary->image);
  entries_.push_front({std::move(binary), module});
  if (entries_.size() > capacity) {
    evicted = std::move(entries_.back());
    entries_.pop_back();
  }
  return module;
}

}  // namespace kiln::detail
