// These matter most under ThreadSanitizer: see the tsan preset.
#include <kiln/numpy.hpp>

#include "tests/embedding/host.hpp"

namespace kiln::test {
namespace {

/// Runs `work(thread)` on several threads at once, and checks that each returns true.
void check_on_threads(const std::function<bool(int)>& work) {
  std::vector<std::future<bool>> results;
  results.reserve(4);
  for (int thread = 0; thread < 4; ++thread) {
    results.push_back(std::async(std::launch::async, work, thread));
  }
  for (std::future<bool>& result : results) CHECK(result.get());
}

TEST_CASE("threads open one engine, and share its kernels, arrays and streams", "[threads]") {
  const Engine shared(test_options());
  const Kernel increment = shared.elementwise(increment_definition());
  const Kernel sum = shared.reduction(sum_definition());
  const std::shared_future x =
      std::async([&] { return shared.upload(std::vector<int>(5000, 1)); }).share();
  check_on_threads([&](int thread) {
    [[maybe_unused]] const auto warming = increment.warm_up({{DType::float32, Dims{9}}});
    bool is_right = true;
    for (int round = 0; round < 10; ++round) {
      const Stream stream = thread % 2 == 0 ? shared.create_stream(true) : shared.default_stream();
      is_right &= sum(increment(x.get(), on(stream)), on(stream)).item().as<int>() == 10000;
    }
    return is_right;
  });
}

TEST_CASE("threads trace and call one fused function, and the built-ins", "[threads]") {
  const Engine shared(test_options());
  const Function centre = fuse([](const Expr& x) { return x - np::max(x, axis(-1), keepdims()); });
  check_on_threads([&](int thread) {
    const Function own = fuse([&](const Expr& x) { return centre(x) + 1; });
    bool is_right = true;
    // Each pattern of equal extents adds a pipeline, while other threads run theirs.
    for (const Dims& shape : {Dims{8, 8}, Dims{2, 32}, Dims{1, 64}, Dims{2, 2, 16}}) {
      const Array x = shared.upload(std::vector(64, thread), shape);
      is_right &= np::sum(centre(x) + own(x) + x).item().as<int>() == 64 * (thread + 1);
    }
    return is_right;
  });
}

TEST_CASE("threads record and replay graphs beside each other", "[threads]") {
  const Kernel increment = engine().elementwise(increment_definition());
  check_on_threads([&](int thread) {
    const Array x = engine().upload(std::vector{thread});
    for (int round = 0; round < 10; ++round) {
      engine()
          .record([&](const Stream& stream) { increment(increment(x, on(stream)), x, on(stream)); })
          .launch();
    }
    return x.item().as<int>() == thread + 20;
  });
}

TEST_CASE("threads stage host arrays through one engine", "[threads]") {
  const Engine shared = engine_with([](EngineOptions& options) {
    options.memory_limit = 1 << 20;
    options.copy_threads = 3;
  });
  const Kernel increment = shared.elementwise(increment_definition());
  const Kernel sum = shared.reduction(sum_definition());
  check_on_threads([&](int thread) {
    std::vector<int> values(30'000, thread);
    increment(values, values);
    return sum(values).item().as<int>() == 30'000 * (thread + 1);
  });
}

}  // namespace
}  // namespace kiln::test
