#include "runtime/cpu/block_runner.hpp"

#include <bit>
#include <chrono>
#include <utility>

#include "core/fail.hpp"

namespace kiln::runtime::cpu {
namespace {

kiln_cpu::Index unravel(std::uint64_t position, Dim3 size) {
  return {static_cast<unsigned>(position % size.x),
          static_cast<unsigned>(position / size.x % size.y),
          static_cast<unsigned>(position / size.x / size.y)};
}

template <typename Action>
void for_each_lane(unsigned lanes, Action action) {
  for (; lanes != 0; lanes &= lanes - 1) action(static_cast<unsigned>(std::countr_zero(lanes)));
}

}  // namespace

void BlockRunner::run(const Launch& launch, std::uint64_t block) {
  const LaunchGeometry& geometry = launch.geometry;
  launch_ = &launch;
  grid_size = {geometry.grid.x, geometry.grid.y, geometry.grid.z};
  size = {geometry.block.x, geometry.block.y, geometry.block.z};
  index = unravel(block, geometry.grid);
  try {
    start_threads();
    while (pass_barrier()) {
    }
  } catch (...) {
    *this = {};  // Drops the fibers that are stuck in the kernel.
    throw;
  }
}

unsigned BlockRunner::sync_block(unsigned thread, bool vote) {
  at_barrier_[thread / warp_size] |= 1U << thread % warp_size;
  votes_cast_ += vote;
  wait(thread);
  return votes_counted_;
}

kiln_cpu::WarpValues BlockRunner::sync_warp(unsigned thread, Lanes mask, unsigned long long value) {
  const unsigned lane = thread % warp_size;
  meeting_ |= 1U << lane;
  masks_[lane] = mask;
  offered_[lane] = value;
  wait(thread);
  return {published_.data(), groups_[lane]};
}

void BlockRunner::abort(unsigned thread, const char* reason) {
  aborted_thread_ = thread;
  abort_reason_ = reason;
  running_->switch_sides();
}

long long BlockRunner::nanoseconds() const {
  return std::chrono::nanoseconds(std::chrono::steady_clock::now().time_since_epoch()).count();
}

void BlockRunner::wait(unsigned thread) {
  warp_ = thread / warp_size;
  end_thread = std::min(end_thread, (warp_ + 1) * warp_size);
  fiber_of_[thread] = running_;
  running_->switch_sides();
}

void BlockRunner::start_threads() {
  const unsigned count = size.x * size.y * size.z;
  for (next_thread = 0; next_thread < count;) {
    end_thread = count;
    while (next_thread < end_thread) resume(take_idle_fiber());
    settle_warp();
  }
}

bool BlockRunner::pass_barrier() {
  votes_counted_ = std::exchange(votes_cast_, 0);
  bool passed = false;
  for (unsigned warp = 0; warp * warp_size < next_thread; ++warp) {
    if (at_barrier_[warp] == 0) continue;
    passed = true;
    warp_ = warp;
    resume_lanes(std::exchange(at_barrier_[warp], 0));
    settle_warp();
  }
  return passed;
}

void BlockRunner::settle_warp() {
  while (meeting_ != 0) {
    const Lanes released = form_groups();
    if (released == 0) {
      throw_fault(warp_ * warp_size + std::countr_zero(meeting_),
                  "deadlock: its warp function waits for a lane that is at __syncthreads(), or "
                  "that gave another mask");
    }
    meeting_ &= ~released;
    published_ = offered_;
    resume_lanes(released);
  }
}

/// Lanes that gave the same mask go on together, once it names no other lane that is alive.
BlockRunner::Lanes BlockRunner::form_groups() {
  const Lanes alive = meeting_ | at_barrier_[warp_];
  Lanes released = 0;
  for (Lanes left = meeting_; left != 0;) {
    const Lanes mask = masks_[std::countr_zero(left)];
    Lanes group = 0;
    for_each_lane(left, [&](unsigned lane) { group |= Lanes{masks_[lane] == mask} << lane; });
    left &= ~group;
    if ((mask & alive & ~group) != 0) continue;
    for_each_lane(group, [&](unsigned lane) { groups_[lane] = group; });
    released |= group;
  }
  return released;
}

void BlockRunner::resume_lanes(Lanes lanes) {
  for_each_lane(lanes, [&](unsigned lane) { resume(*fiber_of_[warp_ * warp_size + lane]); });
}

void BlockRunner::resume(Fiber& fiber) {
  running_ = &fiber;
  fiber.switch_sides();
  if (abort_reason_) throw_fault(aborted_thread_, abort_reason_);
}

Fiber& BlockRunner::take_idle_fiber() {
  if (!idle_.empty()) {
    Fiber& fiber = *idle_.back();
    idle_.pop_back();
    return fiber;
  }
  idle_.reserve(max_block_threads);  // A fiber may not throw.
  return fibers_.emplace_back(fibers_.size(), [this](Fiber& self) {
    for (;;) {
      launch_->kernel.entry(*this, launch_->arguments);
      idle_.push_back(&self);
      self.switch_sides();
    }
  });
}

void BlockRunner::throw_fault(unsigned thread, std::string_view reason) const {
  const kiln_cpu::Index place = unravel(thread, launch_->geometry.block);
  fail(ErrorKind::device_fault, "{} stopped in thread ({}, {}, {}) of block ({}, {}, {}): {}",
       launch_->kernel.name, place.x, place.y, place.z, index.x, index.y, index.z, reason);
}

}  // namespace kiln::runtime::cpu
