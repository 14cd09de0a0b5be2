#include "runtime/device.hpp"

#include <unistd.h>

#include <atomic>
#include <chrono>
#include <cstdlib>
#include <cstring>

#include "core/fail.hpp"
#include "runtime/cpu/grid.hpp"
#include "runtime/cpu/image.hpp"
#include "runtime/cpu/module.hpp"
#include "runtime/cpu/recording.hpp"
#include "runtime/geometry.hpp"

namespace kiln::runtime::cpu {
namespace {

// Few, since a launch's time follows its thread count. Fixed, so that a reduction gives the same
// bits on every machine.
constexpr int multiprocessors = 4;

struct Event {
  bool timed;
  std::optional<std::chrono::steady_clock::time_point> time;
  std::weak_ptr<Recording> recording;
};

Event& event_of(EventHandle event) { return *reinterpret_cast<Event*>(event); }

std::size_t physical_memory() {
  return static_cast<std::size_t>(sysconf(_SC_PHYS_PAGES)) * getpagesize();
}

/// Runs `step` now, or at each replay if `stream` is being captured.
void queue(StreamHandle stream, const auto& step) {
  if (const auto recording = Recording::of(stream)) return recording->add(step);
  step();
}

/// A launch with its own copy of the arguments.
std::function<void()> saved_launch(const Kernel& kernel, const LaunchGeometry& geometry,
                                   void** arguments) {
  std::vector<std::string> values;
  for (const unsigned* size = kernel.parameter_sizes; *size != 0; ++size) {
    values.emplace_back(static_cast<const char*>(*arguments++), *size);
  }
  return [&kernel, geometry, values]() mutable {
    std::vector<void*> addresses;
    addresses.reserve(values.size());
    for (std::string& value : values) addresses.push_back(value.data());
    run_grid({kernel, geometry, addresses.data()});
  };
}

/// Work is done before the call that queues it returns, so streams have nothing to order.
class CpuDevice final : public Device {
 public:
  const DeviceProperties& properties() const override { return properties_; }

  void* allocate(std::size_t bytes, StreamHandle /*stream*/) override {
    void* memory = nullptr;
    if (bytes > properties_.memory_bytes || posix_memalign(&memory, 256, padded_size(bytes)) != 0) {
      fail(ErrorKind::out_of_memory,
           "out of memory: cannot allocate {} bytes on the CPU device, which has {} in all", bytes,
           properties_.memory_bytes);
    }
    return memory;
  }

  void free(void* memory, StreamHandle /*stream*/) noexcept override {
    const auto turn = take_turn();
    std::free(memory);
  }

  std::shared_ptr<void> allocate_pinned(std::size_t bytes) override {
    return {allocate(bytes, {}), std::free};
  }

  void zero(void* memory, std::size_t bytes, StreamHandle stream) override {
    queue(stream, [=] {
      const auto turn = take_turn();
      if (bytes > 0) std::memset(memory, 0, bytes);
    });
  }

  void upload(void* to, const void* from, std::size_t bytes, StreamHandle stream) override {
    copy(to, from, bytes, stream);
  }

  void download(void* to, const void* from, std::size_t bytes, StreamHandle stream) override {
    copy(to, from, bytes, stream);
  }

  void copy(void* to, const void* from, std::size_t bytes, StreamHandle stream) override {
    queue(stream, [=] {
      const auto turn = take_turn();
      if (bytes > 0) std::memmove(to, from, bytes);
    });
  }

  StreamHandle create_stream(bool /*non_blocking*/) override {
    static std::atomic<std::uintptr_t> next = 3;  // CUDA gives 0, 1 and 2 their own meanings.
    return StreamHandle{next++};
  }

  void destroy(StreamHandle /*stream*/) noexcept override {}
  std::uint64_t id_of(StreamHandle stream) override { return static_cast<std::uint64_t>(stream); }
  bool is_done(StreamHandle /*stream*/) override { return true; }
  void synchronize(StreamHandle /*stream*/) override { synchronize(); }
  void synchronize() override { const auto turn = take_turn(); }

  CaptureStatus capture_status(StreamHandle stream) override {
    const auto recording = Recording::of(stream);
    return recording ? CaptureStatus{CaptureState::active, recording->id()} : CaptureStatus{};
  }

  void begin_capture(StreamHandle stream) override { Recording::begin(stream); }
  std::unique_ptr<Graph> end_capture(StreamHandle stream) override {
    return Recording::end(stream);
  }

  void give_to_capture(StreamHandle stream, std::shared_ptr<void> gift) override {
    queue(stream, [held = std::move(gift)] {});
  }

  EventHandle create_event(bool timed) override {
    return EventHandle{reinterpret_cast<std::uintptr_t>(new Event{timed})};
  }

  void destroy(EventHandle event) noexcept override { delete &event_of(event); }

  void record(EventHandle event, StreamHandle stream) override {
    const auto recording = Recording::of(stream);
    const auto turn = take_turn();
    event_of(event).time = std::chrono::steady_clock::now();
    event_of(event).recording = recording;
  }

  void wait(StreamHandle stream, EventHandle event) override {
    const auto recording = [&] {
      const auto turn = take_turn();
      return event_of(event).recording.lock();
    }();
    if (recording) Recording::join(recording, stream);
  }

  bool is_done(EventHandle /*event*/) override { return true; }
  void synchronize(EventHandle /*event*/) override {}

  double elapsed_ms(EventHandle start, EventHandle stop) override {
    const auto turn = take_turn();
    const Event& first = event_of(start);
    const Event& last = event_of(stop);
    if (!first.timed || !last.timed || !first.time || !last.time) {
      fail(ErrorKind::device, "cannot compare events unless both are timed, recorded and done");
    }
    return std::chrono::duration<double, std::milli>(*last.time - *first.time).count();
  }

  std::unique_ptr<Module> load(std::string_view image) override {
    return std::make_unique<CpuModule>(image);
  }

  void launch(FunctionHandle function, const LaunchGeometry& geometry, void** arguments,
              StreamHandle stream) override {
    const Kernel& kernel = *reinterpret_cast<const Kernel*>(function);
    check_geometry(kernel.name, geometry, {max_block_threads, max_shared_bytes});
    if (const auto recording = Recording::of(stream)) {
      recording->add(saved_launch(kernel, geometry, arguments));
      return;
    }
    run_grid({kernel, geometry, arguments});
  }

 private:
  DeviceProperties properties_{"CPU", Target{}, 0, multiprocessors, physical_memory()};
};

}  // namespace
}  // namespace kiln::runtime::cpu

namespace kiln::runtime {

std::unique_ptr<Device> open_cpu_device() { return std::make_unique<cpu::CpuDevice>(); }

}  // namespace kiln::runtime
