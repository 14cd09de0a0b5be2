// Timing work on the device.
#pragma once

#include <kiln/engine.hpp>

#include <functional>

namespace kiln {

struct BenchmarkOptions {
  int samples = 10;
  int warmups = 2;                 ///< Calls that are not timed, and so take the compiles.
  const Stream* stream = nullptr;  ///< Where the work goes; the legacy default stream if null.
};

/// Device seconds for one call, over the samples.
struct Timing {
  double median = 0;
  double min = 0;
  double max = 0;
  int calls_a_sample = 0;
};

/// Times `work` between events. Each sample is a batch of calls about a millisecond long, and all
/// are queued without waiting, so the host's time counts only if it cannot keep the device busy.
KILN_API Timing benchmark(const Engine& engine, const std::function<void()>& work,
                          const BenchmarkOptions& options = {});

}  // namespace kiln
