#include "runtime/cpu/recording.hpp"

#include <algorithm>
#include <atomic>
#include <map>

#include "runtime/cpu/grid.hpp"

namespace kiln::runtime::cpu {
namespace {

/// Guarded by the turn. Never destroyed: a static object's destructor may still launch.
auto& open_recordings() {
  static auto* const recordings = new std::map<StreamHandle, std::shared_ptr<Recording>>;
  return *recordings;
}

class CpuGraph final : public Graph {
 public:
  explicit CpuGraph(std::shared_ptr<Recording> recording) : recording_(std::move(recording)) {}

  void launch(StreamHandle /*stream*/) override { recording_->replay(); }

 private:
  std::shared_ptr<Recording> recording_;
};

}  // namespace

std::uint64_t Recording::next_id() {
  static std::atomic<std::uint64_t> next = std::uint64_t{1} << 63;  // Far from CUDA's own.
  return next++;
}

std::shared_ptr<Recording> Recording::of(StreamHandle stream) {
  if (stream == StreamHandle{}) return nullptr;
  const auto turn = take_turn();
  const auto found = open_recordings().find(stream);
  return found != open_recordings().end() ? found->second : nullptr;
}

void Recording::begin(StreamHandle stream) {
  const auto turn = take_turn();
  open_recordings()[stream] = std::make_shared<Recording>();
}

std::unique_ptr<Graph> Recording::end(StreamHandle stream) {
  const auto turn = take_turn();
  const std::shared_ptr<Recording> recording = open_recordings().at(stream);
  std::erase_if(open_recordings(), [&](const auto& open) { return open.second == recording; });
  return std::make_unique<CpuGraph>(recording);
}

void Recording::join(const std::shared_ptr<Recording>& recording, StreamHandle stream) {
  const auto turn = take_turn();
  auto& open = open_recordings();
  if (std::ranges::any_of(open, [&](const auto& entry) { return entry.second == recording; })) {
    open.emplace(stream, recording);
  }
}

void Recording::add(std::function<void()> step) {
  const std::scoped_lock lock(mutex_);
  steps_.push_back(std::move(step));
}

void Recording::replay() {
  const std::scoped_lock lock(mutex_);
  for (const auto& step : steps_) step();
}

}  // namespace kiln::runtime::cpu
