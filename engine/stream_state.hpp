#pragma once

#include <atomic>
#include <memory>
#include <mutex>

#include "engine/device_memory.hpp"

namespace kiln::detail {

class Capture;
class EngineState;

class StreamState : public std::enable_shared_from_this<StreamState> {
 public:
  /// The engine's own default stream, which is a part of it.
  explicit StreamState(EngineState& engine) : engine_(engine) {}
  /// Any other. `owner` keeps the handle valid, and destroys it if it is Kiln's.
  StreamState(std::shared_ptr<EngineState> engine, runtime::StreamHandle handle,
              std::shared_ptr<void> owner);
  ~StreamState();

  EngineState& engine() const { return engine_; }
  runtime::StreamHandle handle() const { return handle_; }
  bool is_default() const { return engine_owner_ == nullptr; }

  /// A reference that keeps the stream and its engine alive.
  std::shared_ptr<StreamState> share();

  /// Work queued from now on waits for all that `other` holds now.
  void wait_for(const StreamState& other) const;
  /// The same, for two users of one array. It never draws a stream into a capture.
  void order_after(const StreamState& other) const;

  runtime::CaptureStatus capture_status() const;
  /// Null unless Kiln itself is capturing the stream. It asks the driver nothing.
  Capture* recording() const { return recording_.load(std::memory_order_acquire); }
  void set_recording(Capture* recording) { recording_ = recording; }

  /// Memory for split reductions. A stream runs one kernel at a time, so they can all share it.
  /// A graph may replay on any stream, and so has its own.
  void* scratch();
  /// Not while a call is being made on the stream.
  void release_scratch() noexcept;

 private:
  EngineState& engine_;
  std::shared_ptr<EngineState> engine_owner_;
  runtime::StreamHandle handle_{};
  std::shared_ptr<void> owner_;
  std::mutex scratch_mutex_;
  DeviceMemory::Block scratch_block_;
  std::atomic<void*> scratch_ = nullptr;
  std::atomic<Capture*> recording_ = nullptr;
};

/// An event of the engine's own, which must not outlive the device.
class DeviceEvent {
 public:
  DeviceEvent(runtime::Device& device, bool timed)
      : device_(device), handle_(device.create_event(timed)) {}
  /// Marks the end of what `stream` holds now.
  explicit DeviceEvent(const StreamState& stream);
  DeviceEvent(const DeviceEvent&) = delete;
  ~DeviceEvent() { device_.destroy(handle_); }

  runtime::EventHandle handle() const { return handle_; }

 private:
  runtime::Device& device_;
  runtime::EventHandle handle_;
};

class EventState {
 public:
  EventState(std::shared_ptr<EngineState> owner, bool timed);

  std::shared_ptr<EngineState> engine;
  DeviceEvent event;
};

}  // namespace kiln::detail
