#pragma once

#include <atomic>
#include <memory>
#include <mutex>
#include <vector>

#include "engine/stream_state.hpp"

namespace kiln::detail {

/// The memory behind an array and its views. It remembers the streams that have used it, so that it
/// is given up only when all of them are done.
class Storage : public std::enable_shared_from_this<Storage> {
 public:
  /// From the pool, in the order of `home`.
  Storage(StreamState& home, std::size_t bytes);
  /// Someone else's, ready in the order of `home`; or, with no `home`, host memory.
  Storage(StreamState* home, std::shared_ptr<void> owner);
  Storage(const Storage&) = delete;
  ~Storage();

  void* pooled_memory() const { return pooled_.address; }
  /// Null for host memory.
  EngineState* engine() const { return home_ ? &home_->engine() : nullptr; }

  /// Call this before queueing work on the memory. Takes no lock while the stream stays the same.
  void use_on(StreamState& stream) {
    if (&stream != home_.get() && &stream != latest_guest_.load(std::memory_order_acquire)) {
      add_guest(stream);
    }
    if (stream.recording() != nullptr) [[unlikely]]
      lend_to(*stream.recording());
  }

  /// Makes `stream` wait for every stream that has used the memory.
  void join(const StreamState& stream);

  /// The memory goes to a stream that may be destroyed without notice, and so cannot be waited for.
  void lose_track() { is_untracked_ = true; }

 private:
  void add_guest(StreamState& stream);
  void lend_to(Capture& recording);
  bool leave_to_capture();
  void return_to_pool();
  void return_to_owner();

  std::shared_ptr<StreamState> home_;
  DeviceMemory::Block pooled_;
  std::shared_ptr<void> owner_;
  std::atomic<const StreamState*> latest_guest_ = nullptr;
  std::atomic<bool> is_untracked_ = false;
  std::mutex mutex_;
  std::vector<std::shared_ptr<StreamState>> guests_;
};

}  // namespace kiln::detail
