#include "engine/storage.hpp"

#include <algorithm>

#include "engine/engine_state.hpp"

namespace kiln::detail {

Storage::Storage(StreamState& home, std::size_t bytes)
    : home_(home.share()),
      pooled_(bytes > 0 ? home.engine().device().allocate(bytes, home.handle()) : nullptr) {}

Storage::Storage(StreamState* home, std::shared_ptr<void> owner)
    : home_(home != nullptr ? home->share() : nullptr), owner_(std::move(owner)) {}

Storage::~Storage() {
  try {
    if (home_ && is_untracked_) {
      home_->engine().wait([](runtime::Device& device) { device.synchronize(); });
    }
    if (pooled_ != nullptr) return_to_pool();
    if (home_ && owner_) return_to_owner();
  } catch (const std::exception& error) {
    // Only a lost device gets here, and the next call on it will say so.
    home_->engine().settings().log.debug(error.what());
  }
}

void Storage::add_guest(StreamState& stream) {
  // Declared before the lock, since dropping a borrowed stream may run its owner's code.
  std::vector<std::shared_ptr<StreamState>> retired;
  const std::scoped_lock lock(mutex_);
  if (std::ranges::none_of(guests_, [&](const auto& guest) { return guest.get() == &stream; })) {
    // Until home reaches this point, the memory may still belong to an earlier array.
    stream.wait_for(*home_);
    // A long-lived array would otherwise keep every stream that ever touched it.
    constexpr std::size_t max_guests = 16;
    if (guests_.size() == max_guests) {
      for (const auto& guest : guests_) stream.wait_for(*guest);
      retired.swap(guests_);
    }
    guests_.push_back(stream.share());
  }
  latest_guest_.store(&stream, std::memory_order_release);
}

void Storage::join(const StreamState& stream) {
  stream.wait_for(*home_);
  if (latest_guest_ == nullptr) return;
  const std::scoped_lock lock(mutex_);
  for (const auto& guest : guests_) stream.wait_for(*guest);
}

void Storage::return_to_pool() {
  join(*home_);
  home_->engine().device().free(pooled_, home_->handle());
}

/// An owner that reuses the memory is in order with the default stream, but knows of no other.
void Storage::return_to_owner() {
  guests_.push_back(home_);
  for (const auto& stream : guests_) {
    if (!stream->is_default()) home_->engine().loans().hold_until_done(owner_, *stream);
  }
  home_->engine().loans().release_finished();
}

}  // namespace kiln::detail
