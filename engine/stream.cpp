#include "codegen/schedule.hpp"
#include "engine/access.hpp"
#include "engine/engine_state.hpp"

namespace kiln {
namespace detail {

StreamState::StreamState(std::shared_ptr<EngineState> engine, runtime::StreamHandle handle,
                         std::shared_ptr<void> owner)
    : engine_(*engine),
      engine_owner_(std::move(engine)),
      handle_(handle),
      owner_(std::move(owner)) {}

StreamState::~StreamState() {
  if (void* const scratch = scratch_) engine_.device().free(scratch, handle_);
}

std::shared_ptr<StreamState> StreamState::share() {
  return is_default() ? std::shared_ptr<StreamState>(engine_.shared_from_this(), this)
                      : shared_from_this();
}

void StreamState::wait_for(const StreamState& other) const {
  if (other.handle_ != handle_) engine_.device().wait(handle_, DeviceEvent(other).handle());
}

void* StreamState::scratch() {
  if (void* const ready = scratch_.load(std::memory_order_acquire)) return ready;
  const std::scoped_lock lock(scratch_mutex_);
  if (scratch_ == nullptr) {
    void* const memory = engine_.device().allocate(codegen::scratch_bytes, handle_);
    engine_.device().zero(memory, codegen::scratch_counter_bytes, handle_);
    scratch_ = memory;
  }
  return scratch_;
}

DeviceEvent::DeviceEvent(const StreamState& stream) : DeviceEvent(stream.engine().device(), false) {
  device_.record(handle_, stream.handle());
}

EventState::EventState(std::shared_ptr<EngineState> owner, bool timed)
    : engine(std::move(owner)), event(engine->device(), timed) {}

}  // namespace detail

using detail::Access;

std::uintptr_t Stream::handle() const { return static_cast<std::uintptr_t>(state_->handle()); }

bool Stream::is_done() const { return state_->engine().device().is_done(state_->handle()); }

void Stream::synchronize() const {
  state_->engine().wait([&](runtime::Device& device) { device.synchronize(state_->handle()); });
}

void Stream::wait(const Event& event) const {
  state_->engine().device().wait(state_->handle(), Access::state(event)->event.handle());
}

void Stream::wait(const Stream& other) const { state_->wait_for(*other.state_); }

std::uintptr_t Event::handle() const { return static_cast<std::uintptr_t>(state_->event.handle()); }

void Event::record(const Stream& stream) const {
  state_->engine->device().record(state_->event.handle(), state_->engine->stream(&stream).handle());
}

bool Event::is_done() const { return state_->engine->device().is_done(state_->event.handle()); }

void Event::synchronize() const {
  state_->engine->wait(
      [&](runtime::Device& device) { device.synchronize(state_->event.handle()); });
}

double Event::milliseconds_since(const Event& start) const {
  synchronize();
  return state_->engine->device().elapsed_ms(start.state_->event.handle(), state_->event.handle());
}

}  // namespace kiln
