// Stream capture on the CPU device. Steps replay in the order in which they were queued, which
// honours every wait between streams.
#pragma once

#include <functional>
#include <memory>
#include <mutex>
#include <vector>

#include "runtime/device.hpp"

namespace kiln::runtime::cpu {

class Recording {
 public:
  /// Null unless `stream` is being captured.
  static std::shared_ptr<Recording> of(StreamHandle stream);
  static void begin(StreamHandle stream);
  /// Ends the capture of `stream`, and of the streams that joined it.
  static std::unique_ptr<Graph> end(StreamHandle stream);
  /// `stream` waits for an event of the recording, and so is captured too, unless that has ended.
  static void join(const std::shared_ptr<Recording>& recording, StreamHandle stream);

  std::uint64_t id() const { return id_; }
  void add(std::function<void()> step);
  void replay();

 private:
  static std::uint64_t next_id();

  const std::uint64_t id_ = next_id();
  std::mutex mutex_;
  std::vector<std::function<void()>> steps_;
};

}  // namespace kiln::runtime::cpu
