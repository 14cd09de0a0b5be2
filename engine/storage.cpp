#include "engine/storage.hpp"

#include <algorithm>

#include "engine/capture.hpp"
#include "engine/engine_state.hpp"

namespace kiln::detail {

Storage::Storage(StreamState& home, std::size_t bytes)
    : home_(home.share()),
      pooled_(bytes > 0 ? home.engine().memory().allocate(bytes, home.handle())
                        : DeviceMemory::Block{}) {}

Storage::Storage(StreamState* home, std::shared_ptr<void> owner)
    : home_(home != nullptr ? home->share() : nullptr), owner_(std::move(owner)) {}

Storage::~Storage() {
  if (!home_ || (pooled_.address == nullptr && !owner_)) return;
  try {
    if (leave_to_capture()) return;
    if (is_untracked_) home_->engine().synchronize();
    owner_ ? return_to_owner() : return_to_pool();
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
    stream.order_after(*home_);
    // A long-lived array would otherwise keep every stream that ever touched it.
    constexpr std::size_t max_guests = 16;
    if (guests_.size() == max_guests) {
      for (const auto& guest : guests_) stream.order_after(*guest);
      retired.swap(guests_);
    }
    guests_.push_back(stream.share());
  }
  latest_guest_.store(&stream, std::memory_order_release);
}

void Storage::join(const StreamState& stream) {
  stream.order_after(*home_);
  if (latest_guest_ == nullptr) return;
  const std::scoped_lock lock(mutex_);
  for (const auto& guest : guests_) stream.order_after(*guest);
}

void Storage::lend_to(Capture& recording) { recording.keep_used(shared_from_this()); }

/// Nothing can be freed in the order of a stream that is being captured, and its graph may use the
/// memory. So that is retired, once the graph is gone. Returns whether it came to this.
bool Storage::leave_to_capture() {
  // The usual case asks the driver nothing: the pool copes with a barred default stream.
  if (home_->is_default() && guests_.empty() && !is_untracked_ &&
      !home_->engine().settings().allocator) {
    return false;
  }
  bool is_caught = false;
  std::vector<std::shared_ptr<Capture>> captures;
  const auto ask = [&](StreamState& stream) {
    if (stream.is_default() && owner_ && !is_untracked_) return;  // Nothing will be queued on it.
    if (stream.capture_status().state == runtime::CaptureState::none) return;
    is_caught = true;
    if (auto capture = Capture::of(stream)) captures.push_back(std::move(capture));
  };
  ask(*home_);
  for (const auto& guest : guests_) ask(*guest);
  if (!is_caught) return false;

  const std::shared_ptr<void> remains(
      nullptr,
      [engine = home_->engine().shared_from_this(), block = pooled_, owner = std::move(owner_)](
          void* /*nothing*/) mutable { engine->memory().retire(block, std::move(owner)); });
  for (const auto& capture : captures) capture->keep(remains);
  return true;
}

void Storage::return_to_pool() {
  join(*home_);
  home_->engine().memory().free(pooled_, home_->handle());
}

/// An owner that reuses the memory is in order with the default stream, but knows of no other.
void Storage::return_to_owner() {
  Loans& loans = home_->engine().loans();
  const auto hold_on = [&](const auto& stream) {
    if (!stream->is_default()) loans.hold_until_done(owner_, *stream);
  };
  std::ranges::for_each(guests_, hold_on);
  hold_on(home_);
  loans.release_finished();
}

}  // namespace kiln::detail
