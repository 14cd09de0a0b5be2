#include "runtime/cpu/grid.hpp"

#include <pthread.h>

#include <atomic>
#include <chrono>
#include <cstdio>
#include <exception>
#include <system_error>
#include <thread>

#include "runtime/cpu/division_guard.hpp"

namespace kiln::runtime::cpu {
namespace {

using Clock = std::chrono::steady_clock;

// A worker's stacks take up to 2,048 of the 65,530 mappings that Linux allows a process.
constexpr unsigned max_workers = 16;

// Threads are started for each launch, so that none is left to mind at exit or in a forked child.
// That pays once the launch has lasted several times as long as starting one.
constexpr std::chrono::microseconds time_before_help{200};

/// Hands out a launch's blocks in order, until one of them fails.
class BlockQueue {
 public:
  explicit BlockQueue(const Launch& launch)
      : launch_(launch),
        count_(std::uint64_t{launch.geometry.grid.x} * launch.geometry.grid.y *
               launch.geometry.grid.z) {}

  void work(BlockRunner& runner, Clock::time_point until = Clock::time_point::max()) noexcept {
    const DivisionGuard::Covered covered;
    try {
      while (Clock::now() < until) {
        const std::uint64_t block = next_++;
        if (block >= count_) return;
        runner.run(launch_, block);
      }
    } catch (...) {
      next_ = count_;
      if (!failed_.exchange(true)) failure_ = std::current_exception();
    }
  }

  std::uint64_t blocks_left() const { return count_ - std::min(count_, next_.load()); }

  void rethrow_failure() const {
    if (failure_) std::rethrow_exception(failure_);
  }

 private:
  const Launch& launch_;
  std::uint64_t count_;
  std::atomic<std::uint64_t> next_ = 0;
  std::atomic<bool> failed_ = false;
  std::exception_ptr failure_;
};

void finish_together(BlockQueue& queue, std::vector<BlockRunner>& runners) {
  const std::uint64_t workers = std::min<std::uint64_t>(runners.size(), queue.blocks_left());
  std::vector<std::jthread> helpers;
  for (std::size_t worker = 1; worker < workers; ++worker) {
    try {
      helpers.emplace_back([&queue, &runner = runners[worker]] { queue.work(runner); });
    } catch (const std::system_error&) {
      break;  // The process may start no more threads, and fewer will do.
    }
  }
  queue.work(runners.front());
}

}  // namespace

std::unique_lock<std::mutex> take_turn() {
  static std::mutex queue;
  // A child forked during another thread's launch would wait for it for ever.
  constexpr auto unlock = [] { queue.unlock(); };
  [[maybe_unused]] static const int registered =
      pthread_atfork([] { queue.lock(); }, unlock, unlock);
  return std::unique_lock(queue);
}

void run_grid(const Launch& launch) {
  const auto turn = take_turn();
  // Never destroyed: a static object's destructor may still launch.
  static auto& runners = *new std::vector<BlockRunner>(
      std::clamp(std::thread::hardware_concurrency(), 1U, max_workers));

  const DivisionGuard guard;
  BlockQueue queue(launch);
  queue.work(runners.front(), Clock::now() + time_before_help);
  finish_together(queue, runners);
  std::fflush(stdout);  // What the kernel printed.
  queue.rethrow_failure();
}

}  // namespace kiln::runtime::cpu
