#pragma once

#include <array>
#include <cstdint>
#include <deque>
#include <string>
#include <vector>

#include "runtime/cpu/device/kiln/cpu/abi.hpp"
#include "runtime/cpu/fiber.hpp"
#include "runtime/device.hpp"

namespace kiln::runtime::cpu {

inline constexpr unsigned max_block_threads = 1024;

/// What a FunctionHandle points to.
struct Kernel {
  std::string name;
  kiln_cpu::Entry entry;
  const unsigned* parameter_sizes;  ///< Ends with a zero.
};

struct Launch {
  const Kernel& kernel;
  const LaunchGeometry& geometry;
  void** arguments;
};

/// Runs blocks on one host thread at a time.
///
/// Threads run one after another on one fiber, and only a thread that waits keeps a fiber to
/// itself. Each warp runs until all of its lanes have exited or reached the block's barrier, so a
/// lane that is not waiting by then has exited, and exits need no bookkeeping.
class BlockRunner final : kiln_cpu::Block {
 public:
  /// Throws a device fault if the kernel aborts or deadlocks.
  void run(const Launch& launch, std::uint64_t block);

 private:
  static constexpr unsigned warp_size = kiln_cpu::warp_size;
  using Lanes = unsigned;
  template <typename T>
  using PerLane = std::array<T, warp_size>;

  // Called by the kernel, on a fiber.
  unsigned sync_block(unsigned thread, bool vote) override;
  kiln_cpu::WarpValues sync_warp(unsigned thread, Lanes mask, unsigned long long value) override;
  void abort(unsigned thread, const char* reason) override;
  long long nanoseconds() const override;
  void wait(unsigned thread);

  void start_threads();
  bool pass_barrier();
  void settle_warp();
  Lanes form_groups();
  void resume_lanes(Lanes lanes);
  void resume(Fiber& fiber);
  Fiber& take_idle_fiber();
  [[noreturn]] void throw_fault(unsigned thread, std::string_view reason) const;

  const Launch* launch_ = nullptr;
  std::deque<Fiber> fibers_;
  std::vector<Fiber*> idle_;
  Fiber* running_ = nullptr;
  std::array<Fiber*, max_block_threads> fiber_of_{};
  unsigned aborted_thread_ = 0;
  const char* abort_reason_ = nullptr;

  // The block's barrier.
  std::array<Lanes, max_block_threads / warp_size> at_barrier_{};
  unsigned votes_cast_ = 0;
  unsigned votes_counted_ = 0;

  // The warp that is running. A lane may offer its next value before the others have read its last.
  unsigned warp_ = 0;
  Lanes meeting_ = 0;
  PerLane<Lanes> masks_{};
  PerLane<Lanes> groups_{};
  PerLane<unsigned long long> offered_{};
  PerLane<unsigned long long> published_{};
};

}  // namespace kiln::runtime::cpu
