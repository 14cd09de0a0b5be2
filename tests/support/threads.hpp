#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <future>
#include <vector>

namespace kiln::test {

/// Calls `work` with each number below `count`, on `threads` new threads, and rethrows what it
/// throws. Catch2's checks may not be used there.
inline void spread(std::int64_t count, unsigned threads,
                   const std::function<void(std::int64_t)>& work) {
  std::atomic<std::int64_t> next = 0;
  std::vector<std::future<void>> workers(threads);
  for (std::future<void>& worker : workers) {
    worker = std::async(std::launch::async, [&] {
      for (std::int64_t number = next++; number < count; number = next++) work(number);
    });
  }
  for (std::future<void>& worker : workers) worker.get();
}

}  // namespace kiln::test
