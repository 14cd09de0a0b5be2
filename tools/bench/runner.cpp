#include "tools/bench/runner.hpp"

#include <kiln/benchmark.hpp>

#include <algorithm>
#include <atomic>
#include <future>
#include <thread>

namespace kiln::bench {
namespace {

double device_microseconds(const Engine& engine, const std::function<void()>& call) {
  return benchmark(engine, call, {.samples = 5}).median * 1e6;
}

CallOptions options_of(const Case& test) {
  CallOptions options;
  options.axes = test.axes;
  options.keepdims =
      test.axes && test.arguments.back().shape->size() == test.arguments.front().shape->size();
  return options;
}

}  // namespace

Runner::Runner(std::int64_t copy_bytes)
    : randomize_(engine_.elementwise({.name = "randomize",
                                      .in_params = "uint64 seed, float32 top",
                                      .out_params = "T x",
                                      .operation = "auto h = (i + seed) * 0x9e3779b97f4a7c15ull;"
                                                   "h = (h ^ h >> 31) * 0xd1342543de82ef95ull;"
                                                   "x = T((h >> 40) * 0x1p-24f * top)"})),
      count_mismatches_(engine_.reduction(
          {.name = "count_mismatches",
           .in_params = "T x, T y",
           .out_params = "int64 count",
           .map_expr = "x != y && !(abs(1.0 * x - 1.0 * y) <= 1e-4 * abs(1.0 * y))",
           .reduce_expr = "a + b",
           .post_map_expr = "count = a",
           .identity = "0"})) {
  const Array from = make_array({DType::float32, Dims{copy_bytes / 4}}, 0);
  const Array to = from.copy();
  copy_bandwidth_ = 2e6 * static_cast<double>(from.bytes()) /
                    device_microseconds(engine_, [&] { to.copy_from(from); });
}

Array Runner::make_array(const ArgumentSpec& spec, std::uint64_t seed) const {
  const int size = size_of(spec.dtype);
  const Dims strides = spec.strides.value_or(c_strides(*spec.shape, size));
  std::int64_t last = spec.offset;
  for (int axis = 0; axis < strides.size(); ++axis) {
    last += std::max<std::int64_t>(strides[axis] * ((*spec.shape)[axis] - 1), 0);
  }
  const auto buffer = std::make_shared<Array>(engine_.empty({last / size + 1}, spec.dtype));
  randomize_(seed << 40, spec.dtype == DType::uint8 ? 256.0F : 1.0F, *buffer);
  return engine_.wrap({.data = static_cast<std::byte*>(buffer->data()) + spec.offset,
                       .dtype = spec.dtype,
                       .shape = *spec.shape,
                       .strides = strides,
                       .owner = buffer});
}

void Runner::compile(const std::vector<Case>& cases, bool general_too) const {
  std::atomic<std::size_t> next = 0;
  const auto compile_on = [](const Engine& engine, const Case& test) {
    const Kernel kernel = engine.kernel(test.definition);
    kernel.compile(kernel.plan(test.arguments, options_of(test)).variant);
  };
  std::vector<std::future<void>> workers(std::thread::hardware_concurrency());
  for (std::future<void>& worker : workers) {
    worker = std::async(std::launch::async, [&] {
      for (std::size_t at = next++; at < cases.size(); at = next++) {
        compile_on(engine_, cases[at]);
        if (general_too) compile_on(general_, cases[at]);
      }
    });
  }
  for (std::future<void>& worker : workers) worker.get();
}

Result Runner::run(const Case& test, bool check) const {
  std::vector<Array> arrays;
  arrays.reserve(test.arguments.size());
  for (const ArgumentSpec& spec : test.arguments) arrays.push_back(make_array(spec, arrays.size()));
  std::vector<Argument> arguments(arrays.begin(), arrays.end());
  const CallOptions options = options_of(test);
  const Kernel kernel = engine_.kernel(test.definition);

  Result result{test.name, kernel.plan(test.arguments, options), touched_bytes(test)};
  result.microseconds = device_microseconds(engine_, [&] { kernel.launch(arguments, options); });
  result.share = static_cast<double>(result.bytes) * 1e6 / result.microseconds / copy_bandwidth_;
  if (check) {
    const Array expected = engine_.empty(arrays.back().shape(), arrays.back().dtype());
    arguments.back() = expected;
    general_.kernel(test.definition).launch(arguments, options);
    result.mismatches = count_mismatches_(arrays.back(), expected).item().as<std::int64_t>();
  }
  return result;
}

}  // namespace kiln::bench
