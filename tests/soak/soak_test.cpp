// Long use leaves memory flat. KILN_TEST_SOAK=1 gives the full size.
#include <fmt/format.h>
#include <kiln/numpy.hpp>

#include <thread>

#include "tests/embedding/host.hpp"
#include "tests/soak/footprint.hpp"
#include "tests/support/setting.hpp"
#include "tests/support/threads.hpp"

namespace kiln::test {
namespace {

bool is_full_size() { return setting("KILN_TEST_SOAK", 0) != 0; }

/// For threads, which cannot use Catch2's checks.
void expect(const Array& array, std::int64_t value) {
  const auto found = array.item().as<std::int64_t>();
  if (found != value) throw std::runtime_error(fmt::format("got {}, not {}", found, value));
}

Function row_distances() {
  return fuse([](const Expr& x) { return np::max(x, axis(-1), keepdims()) - x + 1; });
}

/// Calls of every kind, on arrays that all threads share.
class Workload {
 public:
  static constexpr int calls_a_turn = 8;

  void take_turn(int turn, const Stream& stream) const {
    const Array x = ones_.slice(0, {.stop = 2 + turn % 7}).slice(1, {.stop = 64 + turn % 5 * 8});
    const Array y = increment_(x, on(stream));
    increment_(y, y, on(stream));
    double_first_({1}, {1}, y, on(stream));
    const Array z = np::add(distances_(y, on(stream)), 1, on(stream));
    const Array total = np::sum(sum_(z, axis(1), on(stream)), on(stream));
    // The whole array's sum is split over blocks, and so takes the stream's scratch.
    const Array count = sum_(turn % 32 == 0 ? ones_ : x, on(stream));
    if (turn % 16 != 0) return;
    expect(total, 2 * x.size() + 3 * (x.shape()[1] - 1));
    expect(count, turn % 32 == 0 ? ones_.size() : x.size());
  }

 private:
  Array ones_ = engine().upload(std::vector(1 << 16, 1), {256, 256});
  Kernel increment_ = engine().elementwise(increment_definition());
  Kernel sum_ = engine().reduction(sum_definition());
  Function distances_ = row_distances();
  RawKernel double_first_ =
      engine().raw_kernel(R"(extern "C" __global__ void twice(int* x) { *x *= 2; })", "twice");
};

/// Makes a kernel of some kind that adds `amount`, calls it and drops it.
void use_new_kernel(int amount) {
  const Array x = engine().upload(std::vector{1});
  const std::string sum = fmt::format("x + {}", amount);
  switch (amount % 4) {
    case 0: expect(map_kernel("T x", "T y", "y = " + sum)(x), amount + 1); break;
    case 1: expect(fuse(FusedDefinition{"add", "T x", sum})(x), amount + 1); break;
    case 2: {
      ReductionDefinition definition = sum_definition();
      definition.map_expr = sum;
      expect(engine().reduction(definition)(x), amount + 1);
      break;
    }
    default:
      engine()
          .raw_module(
              {fmt::format(R"(extern "C" __global__ void add(int* x) {{ *x = *{}; }})", sum)})
          .function("add")({1}, {1}, x);
      expect(x, amount + 1);
  }
}

TEST_CASE("calls from threads and streams that come and go") {
  constexpr int threads = 8;
  constexpr int rounds = 5;
  const int turns =
      (is_full_size() ? 1'000'000 : 16'000) / rounds / threads / Workload::calls_a_turn;
  const Workload workload;
  const std::array shared{engine().default_stream(), engine().create_stream(),
                          engine().create_stream(true)};
  check_stays_flat(fmt::format("{} calls", rounds * threads * turns * Workload::calls_a_turn), 2,
                   rounds, [&] {
                     spread(threads, threads, [&](std::int64_t thread) {
                       const Stream stream =
                           thread < 5 ? shared[thread % 3] : engine().create_stream(thread > 5);
                       for (int turn = 0; turn < turns; ++turn) workload.take_turn(turn, stream);
                     });
                   });
}

TEST_CASE("shapes that never repeat") {
  const Kernel increment = engine().elementwise(increment_definition());
  const Function doubled = fuse([](const Expr& x) { return x + x; });
  const Array values = counting<int>({100, 100});
  int call = 0;
  // A thread's table of calls is emptied when it is full, which happens in the warm-up too.
  check_stays_flat("new shapes", 40, 120, [&] {
    for (const int end = call + 20; call < end; ++call) {
      const Array x = values.slice(0, {.stop = 2 + call % 50}).slice(1, {.stop = 9 + call / 50});
      expect(doubled(increment(x)).index({1, 0}), 202);
    }
  });
}

TEST_CASE("the same kernels, made again and again") {
  check_stays_flat("kernels made again", 1, 3, [] {
    spread(200, 2, [](std::int64_t number) { use_new_kernel(static_cast<int>(number % 4)); });
  });
}

TEST_CASE("kernels that never repeat") {
  if (!is_full_size()) {
    WARN("skipped: it compiles 2,750 kernels, so it needs KILN_TEST_SOAK=1");
    return;
  }
  // The new kernels push its module out of the engine's cache, and only the graph is left with it.
  const Array x = engine().upload(std::vector{1});
  Array y;
  const Graph graph = engine().record([&](const Stream& stream) {
    y = fuse(FusedDefinition{"subtract", "T x", "x - 5"})(x, on(stream));
  });

  constexpr int each_round = 250;
  std::atomic<int> made = 0;
  check_stays_flat("2000 new kernels", 3, 2000 / each_round, [&] {
    spread(each_round, std::thread::hardware_concurrency(),
           [&](std::int64_t /*number*/) { use_new_kernel(made++); });
  });
  graph.launch();
  CHECK(y.item().as<int>() == -4);
}

TEST_CASE("graphs, events and host arrays") {
  const Kernel sum = engine().reduction(sum_definition());
  const Kernel increment = engine().elementwise(increment_definition());
  const Array ones = engine().upload(std::vector(1 << 16, 1));
  check_stays_flat("graphs, events and host arrays", 2, is_full_size() ? 2000 : 30, [&] {
    Array total;
    engine().record([&](const Stream& stream) { total = sum(ones, on(stream)); }).launch();
    engine().create_event().record(engine().default_stream());
    expect(total, ones.size());
    expect(increment(ones.download()).index({-1}), 2);
  });
}

TEST_CASE("a result outlives its stream, but not the stream's scratch") {
  const Kernel sum = engine().reduction(sum_definition());
  const Array ones = engine().upload(std::vector(1 << 16, 1));
  std::vector<Array> totals;
  check_stays_flat("results of dropped streams", 2, 20, [&] {
    const Stream stream = engine().create_stream();
    expect(totals.emplace_back(sum(ones, on(stream))), ones.size());
  });
}

TEST_CASE("engines that come and go, under a function that stays") {
  const Function increment = fuse([](const Expr& x) { return x + 1; });
  check_stays_flat("engines", 2, is_full_size() ? 50 : 10, [&] {
    spread(2, 2, [&](std::int64_t /*thread*/) {
      const Engine brief(test_options());
      expect(np::sum(increment(brief.upload(std::vector(1 << 16, 1)))), 2 << 16);
    });
  });
}

}  // namespace
}  // namespace kiln::test
