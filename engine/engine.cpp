#include "engine/access.hpp"
#include "engine/capture.hpp"
#include "engine/engine_state.hpp"
#include "engine/external_memory.hpp"
#include "engine/kernel_state.hpp"

namespace kiln {

using detail::Access;

Engine::Engine(EngineOptions options)
    : state_(std::make_shared<detail::EngineState>(std::move(options))) {}

Kernel Engine::kernel(Definition definition) const {
  return Access::make<Kernel>(std::make_shared<detail::KernelState>(state_, std::move(definition)));
}

Array Engine::empty(const Dims& shape, DType dtype, const Stream* stream) const {
  return detail::EngineState::allocate(shape, dtype, state_->stream(stream));
}

Array Engine::zeros(const Dims& shape, DType dtype, const Stream* stream) const {
  Array array = empty(shape, dtype, stream);
  if (array.size() > 0) {
    state_->device().zero(array.data(), array.bytes(), state_->stream(stream).handle());
  }
  return array;
}

Array Engine::upload(const Array& values, const Stream* stream) const {
  Array array = empty(values.shape(), values.dtype(), stream);
  array.copy_from(values, stream);
  return array;
}

Array Engine::wrap(ExternalMemory memory, const Stream* stream) const {
  return detail::view_external(std::move(memory), &state_->stream(stream));
}

Stream Engine::default_stream() const { return borrow_stream(0); }

Stream Engine::create_stream(bool non_blocking) const {
  runtime::Device& device = state_->device();
  const runtime::StreamHandle handle = device.create_stream(non_blocking);
  const std::shared_ptr<void> owner(nullptr, [&device, handle](void*) { device.destroy(handle); });
  // Arrays keep the streams that they were used on, but only a Stream can queue more work there.
  const std::shared_ptr<detail::StreamState> state = state_->adopt_stream(handle, owner);
  return Access::make<Stream>(std::shared_ptr<detail::StreamState>(
      state.get(), [state](detail::StreamState* stream) { stream->release_scratch(); }));
}

Stream Engine::borrow_stream(std::uintptr_t handle, std::shared_ptr<void> owner) const {
  return Access::make<Stream>(
      state_->adopt_stream(runtime::StreamHandle{handle}, std::move(owner)));
}

Event Engine::create_event(bool timed) const {
  return Access::make<Event>(std::make_shared<detail::EventState>(state_, timed));
}

void Engine::synchronize() const {
  detail::refuse_in_capture(state_->stream(nullptr), "wait for the device");
  state_->synchronize();
}

DeviceInfo Engine::device() const {
  const runtime::DeviceProperties& properties = state_->device().properties();
  return {.name = properties.name,
          .arch = properties.target.name(),
          .is_gpu = !properties.target.is_cpu(),
          .ordinal = properties.ordinal,
          .multiprocessors = properties.multiprocessors,
          .memory_bytes = properties.memory_bytes};
}

EngineStats Engine::stats() const { return state_->builder().stats(); }

}  // namespace kiln
