#pragma once

#include <atomic>
#include <map>
#include <memory>
#include <mutex>

#include "engine/builder.hpp"
#include "engine/device_memory.hpp"
#include "engine/lanes.hpp"
#include "engine/loans.hpp"
#include "engine/module_cache.hpp"
#include "engine/recorder.hpp"
#include "engine/settings.hpp"
#include "engine/stream_state.hpp"

namespace kiln::detail {

class PipelineCache;

/// What an Engine's handles share. Arrays, kernels and streams each keep it alive.
class EngineState : public std::enable_shared_from_this<EngineState> {
 public:
  explicit EngineState(EngineOptions options);
  ~EngineState();

  /// For a part of the engine, which must not keep it alive.
  std::shared_ptr<EngineState> unowned() { return {std::shared_ptr<void>(), this}; }

  const Settings& settings() const { return settings_; }
  Builder& builder() { return builder_; }
  Recorder& recorder() { return recorder_; }

  /// These open the device on first use.
  runtime::Device& device() { return *opened().device; }
  DeviceMemory& memory() { return opened().memory; }
  LanePool& lanes() { return opened().lanes; }
  ModuleCache& modules() { return opened().modules; }
  Loans& loans() { return opened().loans; }

  /// The target named `arch`, or the device's if that is empty.
  runtime::Target target(std::string_view arch);

  /// Whether memory and streams of `other` work here too.
  bool shares_device_with(EngineState& other);

  /// The default stream if `stream` is null. Throws a value error for one of another device.
  StreamState& stream(const Stream* stream);
  /// One state for each stream, however often it is borrowed.
  std::shared_ptr<StreamState> adopt_stream(runtime::StreamHandle handle,
                                            std::shared_ptr<void> owner);

  /// A new C-ordered array.
  static Array allocate(const Dims& shape, DType dtype, StreamState& stream);

  /// Runs a step that waits for the device.
  void wait(const std::function<void(runtime::Device&)>& step);
  /// Waits for the whole device.
  void synchronize();

  /// `y = x`, which serves to copy and to fill.
  KernelState& assign_kernel() { return *assign_kernel_; }
  /// The kernels of every Function that has run here.
  PipelineCache& pipelines() { return *pipelines_; }

 private:
  struct Opened {
    std::unique_ptr<runtime::Device> device;
    const Settings& settings;
    DeviceMemory memory{*device, settings};
    LanePool lanes{*device};
    ModuleCache modules{*device};
    Loans loans{*device};
  };

  Opened& opened() {
    Opened* const ready = ready_.load(std::memory_order_acquire);
    return ready != nullptr ? *ready : open();
  }
  Opened& open();

  Settings settings_;
  Builder builder_;
  Recorder recorder_{settings_};
  std::mutex mutex_;
  std::unique_ptr<Opened> opened_;
  std::atomic<Opened*> ready_ = nullptr;
  StreamState default_stream_{*this};
  std::map<std::uint64_t, std::weak_ptr<StreamState>> streams_by_id_;
  std::unique_ptr<PipelineCache> pipelines_;
  std::unique_ptr<KernelState> assign_kernel_;
};

}  // namespace kiln::detail
