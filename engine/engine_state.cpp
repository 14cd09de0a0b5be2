#include "engine/engine_state.hpp"

#include <fmt/format.h>

#include "core/fail.hpp"
#include "engine/access.hpp"
#include "engine/builtins.hpp"
#include "engine/capture.hpp"
#include "engine/fusion/pipeline_cache.hpp"
#include "engine/kernel_state.hpp"
#include "engine/storage.hpp"

namespace kiln::detail {
namespace {

std::unique_ptr<runtime::Device> open_device(const Settings& settings) {
  using enum DeviceChoice::Kind;
  if (settings.context != 0) return runtime::borrow_cuda_context(settings.context);
  if (settings.device.kind == cpu) return runtime::open_cpu_device();
  if (settings.device.kind == automatic) {
    if (const runtime::GpuSearch gpus = runtime::find_gpus(); gpus.count == 0) {
      static std::once_flag said;
      std::call_once(said, [&] {
        settings.log.warn(fmt::format(
            "running on the CPU device (KILN_DEVICE=cpu says so silently): {}", gpus.why_none));
      });
      return runtime::open_cpu_device();
    }
  }
  return runtime::open_cuda_device(settings.device.ordinal);
}

}  // namespace

EngineState::EngineState(EngineOptions options)
    : settings_(resolve(std::move(options))),
      builder_(settings_),
      pipelines_(std::make_unique<PipelineCache>(*this)),
      assign_kernel_(std::make_unique<KernelState>(unowned(), assign_definition())) {}

EngineState::~EngineState() = default;

EngineState::Opened& EngineState::open() {
  settings_.run_blocking([&] {
    const std::scoped_lock lock(mutex_);
    if (!opened_) opened_ = std::make_unique<Opened>(open_device(settings_), settings_);
    ready_ = opened_.get();
  });
  return *ready_;
}

runtime::Target EngineState::target(std::string_view arch) {
  return arch.empty() ? device().properties().target : runtime::Target::parse(arch);
}

bool EngineState::shares_device_with(EngineState& other) {
  if (&other == this) return true;
  return device().properties().context == other.device().properties().context;
}

StreamState& EngineState::stream(const Stream* stream) {
  if (stream == nullptr) return default_stream_;
  StreamState& state = *Access::state(*stream);
  if (!shares_device_with(state.engine())) {
    fail(ErrorKind::value, "the stream belongs to another device");
  }
  return state;
}

std::shared_ptr<StreamState> EngineState::adopt_stream(runtime::StreamHandle handle,
                                                       std::shared_ptr<void> owner) {
  constexpr runtime::StreamHandle explicit_legacy{1};
  if (handle == runtime::StreamHandle{} || handle == explicit_legacy)
    return default_stream_.share();
  // Asking for the id would fail a capture. A second state costs only scratch, which a captured
  // stream does not use.
  if (device().capture_status(handle).state != runtime::CaptureState::none) {
    std::vector<std::shared_ptr<StreamState>> known;  // Outlives the lock.
    const std::scoped_lock lock(mutex_);
    for (const auto& entry : streams_by_id_) {
      const auto& state = known.emplace_back(entry.second.lock());
      if (state && state->handle() == handle) return state;
    }
    return std::make_shared<StreamState>(shared_from_this(), handle, std::move(owner));
  }
  const std::uint64_t id = device().id_of(handle);
  const std::scoped_lock lock(mutex_);
  std::shared_ptr<StreamState> state = streams_by_id_[id].lock();
  if (!state) {
    state = std::make_shared<StreamState>(shared_from_this(), handle, std::move(owner));
    streams_by_id_[id] = state;
    std::erase_if(streams_by_id_, [](const auto& entry) { return entry.second.expired(); });
  }
  return state;
}

Array EngineState::allocate(const Dims& shape, DType dtype, StreamState& stream) {
  const std::size_t bytes = element_count(shape) * size_of(dtype);
  std::shared_ptr<Storage> storage;
  void* memory = nullptr;
  if (const auto capture = bytes > 0 ? Capture::of(stream) : nullptr) [[unlikely]] {
    std::shared_ptr<void> owned = capture->allocate(stream.engine(), bytes);
    memory = owned.get();
    storage = std::make_shared<Storage>(&stream, std::move(owned));
    storage->use_on(stream);
  } else {
    storage = std::make_shared<Storage>(stream, bytes);
    memory = storage->pooled_memory();
  }
  return Access::make_array(std::move(storage), memory, dtype, shape,
                            c_strides(shape, size_of(dtype)));
}

void EngineState::wait(const std::function<void(runtime::Device&)>& step) {
  runtime::Device& waited_for = device();
  settings_.run_blocking([&] { step(waited_for); });
  loans().release_finished();
  Capture::release_orphans();
}

void EngineState::synchronize() {
  Capture::release_orphans();
  wait([&](runtime::Device& /*device*/) { memory().synchronize(); });
}

}  // namespace kiln::detail
