// Moves large host arrays at the speed of the bus. One core copies to pinned memory at a fraction
// of that speed, so several threads each take a chunk at a time through a pinned buffer and a
// stream of their own. While one waits for its upload, kernel or download, the others copy.
#pragma once

#include <kiln/stream.hpp>

#include <functional>
#include <memory>
#include <mutex>
#include <vector>

#include "runtime/device.hpp"

namespace kiln::detail {

class EngineState;
class StreamState;

/// The size of a lane's pinned buffer.
extern const std::int64_t lane_bytes;

/// The streams and pinned buffers that an engine keeps between calls, since both are slow to make.
class LanePool {
 public:
  class Equipment;

  explicit LanePool(runtime::Device& device);
  ~LanePool();

  /// It returns to the pool when the last reference goes.
  std::shared_ptr<Equipment> borrow();

 private:
  runtime::Device& device_;
  std::mutex mutex_;
  std::vector<std::unique_ptr<Equipment>> idle_;
};

struct Lane {
  int number;
  Stream stream;
  std::byte* pinned;

  /// Both return once the bytes have arrived. `offset` is into the pinned buffer.
  void upload(void* to, std::int64_t offset, std::int64_t bytes) const;
  void download(const void* from, std::int64_t offset, std::int64_t bytes) const;
  StreamState& state() const;
};

/// The lanes of one call. Their streams are ordered with no other.
class Lanes {
 public:
  /// As many as there are `items`, up to the engine's copy threads.
  Lanes(EngineState& engine, std::int64_t items);

  int size() const { return static_cast<int>(lanes_.size()); }

  /// Calls `work` once for each item, on any lane, and returns when the device has finished too.
  /// The first failure stops the others, and is thrown.
  void for_each(std::int64_t items, const std::function<void(const Lane&, std::int64_t)>& work);

 private:
  EngineState& engine_;
  std::vector<std::shared_ptr<LanePool::Equipment>> equipment_;
  std::vector<Lane> lanes_;
};

}  // namespace kiln::detail
