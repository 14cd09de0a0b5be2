#include "engine/lanes.hpp"

#include <system_error>
#include <thread>

#include "engine/access.hpp"
#include "engine/engine_state.hpp"

namespace kiln::detail {

// Measured with daxpy beside an H100, on 16 threads: 64 ms at 1 MiB, 40 at 4 MiB and 50 at 16 MiB.
const std::int64_t lane_bytes = 4 << 20;

class LanePool::Equipment {
 public:
  explicit Equipment(runtime::Device& owner)
      : device(owner),
        pinned(device.allocate_pinned(lane_bytes)),
        stream(device.create_stream(true)) {}
  Equipment(const Equipment&) = delete;
  ~Equipment() { device.destroy(stream); }

  runtime::Device& device;
  const std::shared_ptr<void> pinned;
  const runtime::StreamHandle stream;
};

LanePool::LanePool(runtime::Device& device) : device_(device) {}
LanePool::~LanePool() = default;

std::shared_ptr<LanePool::Equipment> LanePool::borrow() {
  std::unique_ptr<Equipment> equipment;
  if (const std::scoped_lock lock(mutex_); !idle_.empty()) {
    equipment = std::move(idle_.back());
    idle_.pop_back();
  }
  if (!equipment) equipment = std::make_unique<Equipment>(device_);
  return {equipment.release(), [this](Equipment* returned) {
            const std::scoped_lock lock(mutex_);
            idle_.emplace_back(returned);
          }};
}

StreamState& Lane::state() const { return *Access::state(stream); }

void Lane::upload(void* to, std::int64_t offset, std::int64_t bytes) const {
  state().engine().device().upload(to, pinned + offset, bytes, state().handle());
}

void Lane::download(const void* from, std::int64_t offset, std::int64_t bytes) const {
  state().engine().device().download(pinned + offset, from, bytes, state().handle());
}

Lanes::Lanes(EngineState& engine, std::int64_t items) : engine_(engine) {
  while (size() < std::min<std::int64_t>(items, engine.settings().copy_threads)) {
    const LanePool::Equipment& equipment = *equipment_.emplace_back(engine.lanes().borrow());
    auto stream =
        std::make_shared<StreamState>(engine.shared_from_this(), equipment.stream, nullptr);
    lanes_.push_back({size(), Access::make<Stream>(std::move(stream)),
                      static_cast<std::byte*>(equipment.pinned.get())});
  }
}

void Lanes::for_each(std::int64_t items,
                     const std::function<void(const Lane&, std::int64_t)>& work) {
  std::atomic<std::int64_t> next = 0;
  std::atomic<bool> has_failed = false;
  std::exception_ptr failure;
  const auto attempt = [&](const auto& step) {
    try {
      step();
    } catch (...) {
      next = items;
      if (!has_failed.exchange(true)) failure = std::current_exception();
    }
  };
  const auto drive = [&](const Lane& lane) {
    attempt([&] {
      for (std::int64_t item = next++; item < items; item = next++) work(lane, item);
    });
    attempt([&] { engine_.device().synchronize(lane.state().handle()); });
  };

  // Threads are started for each call, so that none is left to mind at exit or in a forked child.
  engine_.wait([&](runtime::Device& /*device*/) {
    std::vector<std::jthread> helpers;
    for (int lane = 1; lane < size() && lane < items && next < items; ++lane) {
      try {
        helpers.emplace_back(drive, std::cref(lanes_[lane]));
      } catch (const std::system_error&) {
        break;  // The process may start no more threads, and fewer will do.
      }
    }
    drive(lanes_.front());
  });
  if (failure) std::rethrow_exception(failure);
}

}  // namespace kiln::detail
