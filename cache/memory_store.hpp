#pragma once

#include <future>
#include <list>
#include <memory>
#include <mutex>
#include <unordered_map>

#include "cache/key.hpp"

namespace kiln::cache {

/// Keeps the most recently used values, up to a total size. Any number of threads may use it.
template <typename Value>
class MemoryStore {
 public:
  using Pointer = std::shared_ptr<const Value>;

  MemoryStore(std::size_t max_size, std::size_t (*size_of)(const Value&))
      : max_size_(max_size), size_of_(size_of) {}

  /// Calls `make` on a miss, with no lock held. Threads that want the same key meanwhile wait and
  /// share its value or its exception. A failure is not remembered.
  template <typename Make>
  Pointer find_or_make(const Key& key, Make make) {
    std::unique_lock lock(mutex_);
    if (const auto found = slots_.find(key); found != slots_.end()) {
      const Slot& slot = found->second;
      if (slot.size != 0) by_age_.splice(by_age_.end(), by_age_, slot.age);
      const auto value = slot.value;
      lock.unlock();
      return value.get();
    }
    std::promise<Pointer> promise;
    // The reference outlives the lock: nodes never move, and only finished slots are evicted.
    auto& [own_key, slot] = *slots_.emplace(key, Slot{.value = promise.get_future().share()}).first;
    lock.unlock();

    try {
      auto value = std::make_shared<const Value>(make());
      const std::scoped_lock relock(mutex_);
      slot.age = by_age_.insert(by_age_.end(), &own_key);
      slot.size = sizeof slot + key.text().size() + size_of_(*value);
      size_ += slot.size;
      promise.set_value(value);
      while (size_ > max_size_) evict_oldest();
      return value;
    } catch (...) {
      const std::scoped_lock relock(mutex_);
      slots_.erase(key);
      promise.set_exception(std::current_exception());
      throw;
    }
  }

 private:
  struct Slot {
    std::shared_future<Pointer> value;
    std::size_t size = 0;  ///< Zero until the value is made.
    std::list<const Key*>::iterator age;
  };

  void evict_oldest() {
    const auto oldest = slots_.find(*by_age_.front());
    size_ -= oldest->second.size;
    by_age_.pop_front();
    slots_.erase(oldest);
  }

  std::size_t max_size_;
  std::size_t (*size_of_)(const Value&);
  std::mutex mutex_;
  std::unordered_map<Key, Slot, Key::Hash> slots_;
  std::list<const Key*> by_age_;  ///< Finished slots, the least recently used first.
  std::size_t size_ = 0;
};

}  // namespace kiln::cache
