#include "core/fail.hpp"
#include "engine/access.hpp"
#include "engine/capture.hpp"
#include "engine/engine_state.hpp"

namespace kiln {
namespace detail {

StreamState::StreamState(std::shared_ptr<EngineState> engine, runtime::StreamHandle handle,
                         std::shared_ptr<void> owner)
    : engine_(*engine),
      engine_owner_(std::move(engine)),
      handle_(handle),
      owner_(std::move(owner)) {}

StreamState::~StreamState() { release_scratch(); }

void StreamState::release_scratch() noexcept {
  if (scratch_.exchange(nullptr) == nullptr) return;
  try {
    if (capture_status().state != runtime::CaptureState::none) {
      engine_.memory().retire(scratch_block_);
    } else {
      engine_.memory().free(scratch_block_, handle_);
    }
  } catch (const std::exception& error) {
    engine_.settings().log.debug(error.what());
  }
}

std::shared_ptr<StreamState> StreamState::share() {
  return is_default() ? std::shared_ptr<StreamState>(engine_.shared_from_this(), this)
                      : shared_from_this();
}

void StreamState::wait_for(const StreamState& other) const {
  if (other.handle_ != handle_) engine_.device().wait(handle_, DeviceEvent(other).handle());
}

void StreamState::order_after(const StreamState& other) const {
  using enum runtime::CaptureState;
  if (other.handle_ == handle_) return;
  const runtime::CaptureStatus ours = capture_status();
  const runtime::CaptureStatus theirs = other.capture_status();
  if (ours.state == active && theirs.state == none) {
    // A graph cannot wait for an event outside it, so the host does.
    engine_.device().synchronize(DeviceEvent(other).handle());
  } else if (ours.state != barred && ours.state == theirs.state && ours.id == theirs.id) {
    wait_for(other);
  } else if (ours.state != active || theirs.state != barred) {
    // What is left out is a captured stream that is ordered with the default one in any case.
    fail(ErrorKind::value,
         "an array cannot be used outside a capture while one of its streams is being captured");
  }
}

runtime::CaptureStatus StreamState::capture_status() const {
  return engine_.device().capture_status(handle_);
}

void* StreamState::scratch() {
  if (const auto capture = Capture::of(*this)) return capture->scratch(*this);
  if (void* const ready = scratch_.load(std::memory_order_acquire)) return ready;
  const std::scoped_lock lock(scratch_mutex_);
  if (scratch_ == nullptr) {
    scratch_block_ = engine_.memory().allocate_scratch(handle_);
    scratch_ = scratch_block_.address;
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

bool Stream::is_done() const {
  detail::refuse_in_capture(*state_, "ask whether work is done");
  return state_->engine().device().is_done(state_->handle());
}

void Stream::synchronize() const {
  detail::refuse_in_capture(*state_, "wait");
  state_->engine().wait([&](runtime::Device& device) { device.synchronize(state_->handle()); });
}

void Stream::wait(const Event& event) const {
  state_->engine().device().wait(state_->handle(), Access::state(event)->event.handle());
  detail::Capture::notice_wait(*state_);
}

void Stream::wait(const Stream& other) const {
  state_->wait_for(*other.state_);
  detail::Capture::notice_wait(*state_);
}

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
