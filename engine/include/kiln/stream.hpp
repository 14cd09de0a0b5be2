#pragma once

#include <kiln/export.hpp>

#include <cstdint>
#include <memory>

namespace kiln {

namespace detail {
struct Access;
class EventState;
class StreamState;
}  // namespace detail

class Event;
class Graph;

/// A queue of device work, made by an Engine. Copies refer to the same queue.
class KILN_API Stream {
 public:
  /// The CUstream; 0 for the legacy default stream.
  std::uintptr_t handle() const;

  bool is_done() const;
  void synchronize() const;

  /// Work queued from now on waits for the event's latest recording.
  void wait(const Event& event) const;
  /// Work queued from now on waits for all that `other` holds now.
  void wait(const Stream& other) const;

  /// Until `end_capture`, work queued here is recorded and not run. Not for the default stream.
  void begin_capture() const;
  Graph end_capture() const;
  /// Whether Kiln or the host is capturing the stream.
  bool is_capturing() const;

 private:
  friend detail::Access;
  explicit Stream(std::shared_ptr<detail::StreamState> state) : state_(std::move(state)) {}

  std::shared_ptr<detail::StreamState> state_;
};

/// A point in a stream, made by an Engine. Copies refer to the same event.
class KILN_API Event {
 public:
  std::uintptr_t handle() const;

  void record(const Stream& stream) const;
  bool is_done() const;
  void synchronize() const;

  /// Device time from `start` to this event, which it waits for.
  double milliseconds_since(const Event& start) const;

 private:
  friend detail::Access;
  explicit Event(std::shared_ptr<detail::EventState> state) : state_(std::move(state)) {}

  std::shared_ptr<detail::EventState> state_;
};

}  // namespace kiln
