#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <set>
#include <vector>

#include "engine/stream_state.hpp"

namespace kiln::detail {

class Storage;

/// What a graph owns, be it Kiln's or the host's. A graph replays on fixed addresses long after its
/// calls returned, so none of this may go back to the pool before the graph is destroyed.
class Capture {
 public:
  /// Null unless `stream` is being captured. It asks the driver, but not about the default stream.
  static std::shared_ptr<Capture> of(StreamState& stream);

  /// Starts a recording of Kiln's own, which also keeps the arrays and kernels that it uses.
  static void begin_recording(StreamState& stream);
  /// `stream` has waited for an event, which may have drawn it into a recording.
  static void notice_wait(StreamState& stream);
  /// No stream adds to the recording after this. Throws unless it began on `stream`.
  static std::shared_ptr<Capture> end_recording(StreamState& stream);

  /// Frees what the host's destroyed graphs owned, which the driver's own thread may not do.
  static void release_orphans();

  /// Memory that is ready at once, since a captured stream can wait for nothing outside it.
  std::shared_ptr<void> allocate(EngineState& engine, std::size_t bytes);
  /// Scratch for the launches captured from `stream`, which replay one after another.
  void* scratch(StreamState& stream);

  void keep(std::shared_ptr<void> anything);
  /// For what needs its engine, but may not keep it alive.
  void keep_with(EngineState& engine, std::shared_ptr<void> part);
  void keep_used(std::shared_ptr<Storage> storage);
  /// Only once the recording has ended.
  const std::set<std::shared_ptr<Storage>>& used() const { return used_; }

 private:
  std::shared_ptr<void> own(EngineState& engine, const DeviceMemory::Block& block);

  std::mutex mutex_;
  std::set<std::shared_ptr<EngineState>> engines_;  ///< First, so as to outlive their memory.
  std::set<std::shared_ptr<void>, std::owner_less<>> kept_;
  std::set<std::shared_ptr<Storage>> used_;
  std::map<runtime::StreamHandle, void*> scratch_;
  std::vector<std::shared_ptr<StreamState>> recorded_streams_;  ///< The one that began it is first.
};

/// Throws a value error if `stream` is being captured. `what` is as "wait for a stream".
void refuse_in_capture(const StreamState& stream, std::string_view what);

}  // namespace kiln::detail
