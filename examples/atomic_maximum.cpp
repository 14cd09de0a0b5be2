// A raw kernel finds a maximum. Each warp agrees on its own by shuffles, and one lane offers it.
#include <kiln/kiln.hpp>

#include <algorithm>
#include <iostream>
#include <limits>
#include <random>

constexpr const char* code = R"(
#include <cupy/atomics.cuh>  // atomicMax for float and double

template <typename T>
__global__ void maximum(const T* x, T* result, int n) {
  T best = x[0];
  for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += gridDim.x * blockDim.x) {
    best = max(best, x[i]);
  }
  for (int gap = warpSize / 2; gap > 0; gap /= 2) {
    best = max(best, __shfl_down_sync(0xffffffff, best, gap));
  }
  if (threadIdx.x % warpSize == 0) atomicMax(result, best);
})";

int main() try {
  std::mt19937 random;
  std::normal_distribution<double> normal(-10, 1);
  std::vector<double> values(1'000'003);
  std::ranges::generate(values, [&] { return normal(random); });

  const kiln::Engine engine;
  const kiln::RawModule module =
      engine.raw_module({.code = code, .name_expressions = {"maximum<double>"}});
  const kiln::Array result = engine.empty({}, kiln::DType::float64);
  result.fill(-std::numeric_limits<double>::infinity());
  module.function("maximum<double>")({64}, {256}, engine.upload(values), result, values.size());

  const auto maximum = result.item().as<double>();
  std::cout << "the maximum is " << maximum << '\n';
  return maximum == std::ranges::max(values) ? 0 : 1;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
