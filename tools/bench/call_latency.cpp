#include "tools/bench/call_latency.hpp"

#include <fmt/format.h>
#include <kiln/kiln.h>
#include <kiln/blas.hpp>
#include <kiln/kiln.hpp>
#include <kiln/numpy.hpp>
#include <kiln/raw.hpp>

#include <algorithm>
#include <chrono>
#include <cstdlib>
#include <functional>

#include "tools/bench/driver.hpp"

namespace {
thread_local std::int64_t allocations = 0;
}

void* operator new(std::size_t bytes) {
  ++allocations;
  void* const memory = std::malloc(bytes);
  if (memory == nullptr) throw std::bad_alloc();
  return memory;
}
[[gnu::noinline]] void operator delete(void* memory) noexcept { std::free(memory); }
[[gnu::noinline]] void operator delete(void* memory, std::size_t /*bytes*/) noexcept {
  std::free(memory);
}

namespace kiln::bench {
namespace {

/// A hand-written launch of an empty kernel with a map's arguments, with its context current.
std::function<void()> bare_launch(const Engine& engine) {
  CUfunction function = load_by_hand(
      engine, "extern \"C\" __global__ void nothing(float*, float*, float*, int) {}", "nothing");
  return [function, launch = driver<decltype(cuLaunchKernel)>("cuLaunchKernel")] {
    void* nowhere = nullptr;
    void* arguments[] = {&nowhere, &nowhere, &nowhere, &nowhere};
    if (launch(function, 1, 1, 1, 256, 1, 1, 0, nullptr, arguments, nullptr) != CUDA_SUCCESS) {
      throw Error(ErrorKind::device, "the bare launch failed");
    }
  };
}

/// `z = x + y` through the C ABI, which sets the arguments for each launch.
class CallFromC {
 public:
  CallFromC(const Array& x, const Array& y, const Array& z) {
    check(kiln_engine_create(nullptr, &engine_));
    check(kiln_kernel_elementwise(engine_, "add", "T x, T y", "T z", "z = x + y", &kernel_));
    check(kiln_call_create(kernel_, &call_));
    for (const Array& array : {x, y, z}) {
      check(kiln_array_on_device(engine_, array.data(), "float32", array.rank(),
                                 array.shape().begin(), nullptr, nullptr, &arrays_.emplace_back()));
    }
  }
  CallFromC(const CallFromC&) = delete;
  CallFromC& operator=(const CallFromC&) = delete;
  ~CallFromC() {
    kiln_call_release(call_);
    std::ranges::for_each(arrays_, kiln_array_release);
    kiln_kernel_release(kernel_);
    kiln_engine_release(engine_);
  }

  void operator()() const {
    for (int at = 0; at < 3; ++at) check(kiln_call_set_array(call_, at, arrays_[at]));
    check(kiln_call_launch(call_, nullptr));
  }

 private:
  static void check(kiln_status status) {
    if (status != KILN_OK) throw Error(ErrorKind::device, kiln_last_error());
  }

  kiln_engine* engine_ = nullptr;
  kiln_kernel* kernel_ = nullptr;
  kiln_call* call_ = nullptr;
  std::vector<kiln_array*> arrays_;
};

struct Contender {
  std::string_view name;
  std::function<void()> call;
  std::vector<double> microseconds{};
  std::int64_t allocations = 0;
};

/// Short enough that the launch queue never fills, so the host never waits for the device.
constexpr int calls_a_batch = 200;

void time_batch(Contender& contender) {
  const std::int64_t before = allocations;
  const auto start = std::chrono::steady_clock::now();
  for (int call = 0; call < calls_a_batch; ++call) contender.call();
  const std::chrono::duration<double, std::micro> elapsed =
      std::chrono::steady_clock::now() - start;
  contender.allocations = allocations - before;
  contender.microseconds.push_back(elapsed.count() / calls_a_batch);
}

}  // namespace

void report_call_latency() {
  const Engine engine;
  if (!engine.device().is_gpu) throw Error(ErrorKind::unavailable, "this benchmark needs a GPU");
  const Kernel map = engine.elementwise({"axpy", "T a, T x, T y", "T z", "z = a * x + y"});
  const Kernel dot = engine.reduction({"dot", "T x, T y", "T z", "x * y", "a + b", "z = a", "0"});
  const Array x = engine.zeros({32, 32}, DType::float32);
  const Array y = x.copy();
  const Array z = x.copy();
  const Array row = engine.zeros({32}, DType::float32);
  const RawKernel raw = engine.raw_kernel(
      "extern \"C\" __global__ void clear(float* x) { x[threadIdx.x] = 0; }", "clear");
  const Function cosine = fuse([](const Expr& angle) { return np::cos(2 * (angle - 1)); });
  const Blas blas(engine);
  const CallFromC from_c(x, y, z);

  // Batches take turns, so that a drift in the machine's speed reaches all alike.
  Contender contenders[] = {
      {"cuLaunchKernel", bare_launch(engine)},
      {"map into an output", [&] { map(2.0F, x, y, z); }},
      {"map with a broadcast", [&] { map(2.0F, x, row, z); }},
      {"reduction into an output", [&] { dot(x, y, row, axis(1)); }},
      {"map, allocating", [&] { map(2.0F, x, y); }},
      {"map from C", std::cref(from_c)},
      {"raw kernel", [&] { raw({1}, {256}, z); }},
      {"np::add into an output", [&] { np::add(x, y, z); }},
      {"np::sum, allocating", [&] { np::sum(x, axis(1)); }},
      {"fused, allocating", [&] { cosine(x); }},
      {"axpy", [&] { blas.axpy(2.0F, x, z); }},
  };
  for (int round = 0; round < 201; ++round) {
    for (Contender& contender : contenders) {
      time_batch(contender);
      engine.synchronize();
    }
  }

  fmt::print("{}\n{:26}{:>8}{:>12}{:>13}\n", engine.device().name, "", "µs", "over bare",
             "allocations");
  const auto median = [](Contender& contender) {
    std::ranges::sort(contender.microseconds);
    return contender.microseconds[contender.microseconds.size() / 2];
  };
  for (Contender& contender : contenders) {
    fmt::print("{:26}{:8.2f}{:12.2f}{:13}\n", contender.name, median(contender),
               median(contender) - median(contenders[0]),
               static_cast<double>(contender.allocations) / calls_a_batch);
  }
}

}  // namespace kiln::bench
