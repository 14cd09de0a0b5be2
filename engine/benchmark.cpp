#include <kiln/benchmark.hpp>

#include <algorithm>
#include <vector>

#include "core/fail.hpp"

namespace kiln {
namespace {

/// Seconds for one call in each batch, in rising order.
std::vector<double> time_batches(const Engine& engine, const Stream& stream,
                                 const std::function<void()>& work, int batches, int calls) {
  std::vector<Event> marks;
  for (int at = 0; at <= batches; ++at) marks.push_back(engine.create_event());
  work();  // Keeps the device busy while the first timed call is queued.
  marks.front().record(stream);
  for (int at = 1; at <= batches; ++at) {
    for (int call = 0; call < calls; ++call) work();
    marks[at].record(stream);
  }
  std::vector<double> seconds(batches);
  for (int at = 0; at < batches; ++at) {
    seconds[at] = marks[at + 1].milliseconds_since(marks[at]) / 1e3 / calls;
  }
  std::ranges::sort(seconds);
  return seconds;
}

}  // namespace

Timing benchmark(const Engine& engine, const std::function<void()>& work,
                 const BenchmarkOptions& options) {
  const int samples = options.samples;
  if (samples < 1) fail(ErrorKind::value, "benchmark: needs at least one sample, not {}", samples);
  const Stream stream = options.stream != nullptr ? *options.stream : engine.default_stream();
  for (int call = 0; call < options.warmups; ++call) work();

  // Events tick in microseconds, so short work is timed in batches.
  constexpr double batch_seconds = 1e-3;
  const double estimate = time_batches(engine, stream, work, 1, 1).front();
  const int calls = static_cast<int>(std::clamp(batch_seconds / estimate, 1.0, 200.0));
  const std::vector<double> seconds = time_batches(engine, stream, work, samples, calls);
  return {.median = (seconds[(samples - 1) / 2] + seconds[samples / 2]) / 2,
          .min = seconds.front(),
          .max = seconds.back(),
          .calls_a_sample = calls};
}

}  // namespace kiln
