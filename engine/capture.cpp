#include "engine/capture.hpp"

#include "core/fail.hpp"
#include "engine/engine_state.hpp"
#include "engine/storage.hpp"

namespace kiln::detail {
namespace {

using runtime::CaptureState;

/// One for the process, since several engines may queue work in one capture.
struct Registry {
  std::mutex mutex;
  std::map<std::uint64_t, std::shared_ptr<Capture>> by_id;
  std::vector<std::shared_ptr<Capture>> orphans;
  std::atomic<bool> has_orphans = false;
  std::atomic<int> recordings = 0;
};

/// Never destroyed: the driver may let go of a graph while the process exits.
Registry& registry() {
  static auto* const instance = new Registry;
  return *instance;
}

void orphan(std::uint64_t id) {
  Registry& all = registry();
  const std::scoped_lock lock(all.mutex);
  if (auto node = all.by_id.extract(id)) all.orphans.push_back(std::move(node.mapped()));
  all.has_orphans = true;
}

}  // namespace

std::shared_ptr<Capture> Capture::of(StreamState& stream) {
  if (stream.is_default()) return nullptr;
  const auto [state, id] = stream.capture_status();
  if (state != CaptureState::active) return nullptr;
  std::shared_ptr<Capture> capture;
  {
    const std::scoped_lock lock(registry().mutex);
    std::shared_ptr<Capture>& known = registry().by_id[id];
    if (known) return known;
    capture = known = std::make_shared<Capture>();
  }
  stream.engine().device().give_to_capture(
      stream.handle(), {nullptr, [ended = id](void* /*nothing*/) { orphan(ended); }});
  return capture;
}

void Capture::begin_recording(StreamState& stream) {
  if (stream.is_default()) {
    fail(ErrorKind::value, "the default stream cannot be captured; create another");
  }
  refuse_in_capture(stream, "begin a capture");
  stream.engine().device().begin_capture(stream.handle());
  const std::uint64_t id = stream.capture_status().id;
  auto capture = std::make_shared<Capture>();
  capture->recorded_streams_.push_back(stream.share());
  stream.set_recording(capture.get());
  const std::scoped_lock lock(registry().mutex);
  registry().by_id[id] = std::move(capture);
  ++registry().recordings;
}

void Capture::notice_wait(StreamState& stream) {
  if (registry().recordings == 0 || stream.recording() != nullptr) return;
  const std::shared_ptr<Capture> capture = of(stream);
  if (!capture) return;
  const std::scoped_lock lock(capture->mutex_);
  if (capture->recorded_streams_.empty()) return;
  capture->recorded_streams_.push_back(stream.share());
  stream.set_recording(capture.get());
}

std::shared_ptr<Capture> Capture::end_recording(StreamState& stream) {
  std::vector<std::shared_ptr<StreamState>> streams;
  Capture* const recording = stream.recording();
  if (recording != nullptr) {
    const std::scoped_lock lock(recording->mutex_);
    if (recording->recorded_streams_.front().get() == &stream) {
      streams.swap(recording->recorded_streams_);
    }
  }
  if (streams.empty()) fail(ErrorKind::value, "begin_capture was not called on this stream");
  for (const auto& each : streams) each->set_recording(nullptr);

  Registry& all = registry();
  const std::scoped_lock lock(all.mutex);
  --all.recordings;
  const auto is_it = [&](const auto& entry) { return entry.second.get() == recording; };
  return std::move(all.by_id.extract(std::ranges::find_if(all.by_id, is_it)).mapped());
}

void Capture::release_orphans() {
  if (!registry().has_orphans.exchange(false)) return;
  std::vector<std::shared_ptr<Capture>> orphans;  // Outlives the lock.
  const std::scoped_lock lock(registry().mutex);
  orphans.swap(registry().orphans);
}

std::shared_ptr<void> Capture::own(EngineState& engine, const DeviceMemory::Block& block) {
  std::shared_ptr<void> memory = engine.memory().share(block);
  engine.device().synchronize(engine.memory().side_stream());
  keep_with(engine, memory);
  return memory;
}

std::shared_ptr<void> Capture::allocate(EngineState& engine, std::size_t bytes) {
  return own(engine, engine.memory().allocate(bytes, engine.memory().side_stream()));
}

void* Capture::scratch(StreamState& stream) {
  if (const std::scoped_lock lock(mutex_); scratch_.contains(stream.handle())) {
    return scratch_[stream.handle()];
  }
  EngineState& engine = stream.engine();
  const std::shared_ptr<void> memory =
      own(engine, engine.memory().allocate_scratch(engine.memory().side_stream()));
  // The driver waits for the replays of the host's graph. Those of Kiln's are tracked as any use.
  if (stream.recording() != nullptr) keep_used(std::make_shared<Storage>(&stream, memory));
  const std::scoped_lock lock(mutex_);
  return scratch_[stream.handle()] = memory.get();
}

void Capture::keep(std::shared_ptr<void> anything) {
  const std::scoped_lock lock(mutex_);
  kept_.insert(std::move(anything));
}

void Capture::keep_with(EngineState& engine, std::shared_ptr<void> part) {
  const std::scoped_lock lock(mutex_);
  engines_.insert(engine.shared_from_this());
  kept_.insert(std::move(part));
}

void Capture::keep_used(std::shared_ptr<Storage> storage) {
  const std::scoped_lock lock(mutex_);
  used_.insert(std::move(storage));
}

void refuse_in_capture(const StreamState& stream, std::string_view what) {
  if (stream.capture_status().state == CaptureState::none) return;
  fail(ErrorKind::value, "cannot {} while {} is being captured", what,
       stream.is_default() ? "a stream that is ordered with the default one" : "the stream");
}

}  // namespace kiln::detail
