// Two raw kernels of one module take a dot product: a partial sum for each block, then their total.
#include <kiln/kiln.hpp>

#include <cmath>
#include <iostream>
#include <numeric>

constexpr const char* code = R"(
__device__ void store_block_sum(double value, double* sum) {
  extern __shared__ double sums[];
  sums[threadIdx.x] = value;
  for (int active = blockDim.x / 2; active > 0; active /= 2) {
    __syncthreads();
    if (threadIdx.x < active) sums[threadIdx.x] += sums[threadIdx.x + active];
  }
  if (threadIdx.x == 0) *sum = sums[0];
}

extern "C" __global__ void multiply(const double* x, const double* y, double* partials, int n) {
  double sum = 0;
  for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += gridDim.x * blockDim.x) {
    sum += x[i] * y[i];
  }
  store_block_sum(sum, &partials[blockIdx.x]);
}

extern "C" __global__ void finish(const double* partials, double* dot) {
  store_block_sum(partials[threadIdx.x], dot);
})";

int main() try {
  constexpr int n = 1'000'003;
  std::vector<double> x(n);
  std::vector<double> y(n);
  for (int i = 0; i < n; ++i) {
    x[i] = std::sin(i);
    y[i] = x[i] + 1;
  }

  constexpr unsigned blocks = 64;
  constexpr unsigned threads = 256;
  const kiln::Engine engine;
  const kiln::RawModule module = engine.raw_module({.code = code});
  const kiln::Array partials = engine.empty({blocks}, kiln::DType::float64);
  const kiln::Array result = engine.empty({}, kiln::DType::float64);
  module.function("multiply")({blocks}, {threads}, engine.upload(x), engine.upload(y), partials, n,
                              kiln::shared_bytes(threads * sizeof(double)));
  module.function("finish")({1}, {blocks}, partials, result,
                            kiln::shared_bytes(blocks * sizeof(double)));

  const auto dot = result.item().as<double>();
  const double expected = std::inner_product(x.begin(), x.end(), y.begin(), 0.0);
  std::cout << "the dot product is " << dot << '\n';
  return std::abs(dot - expected) < 1e-10 * expected ? 0 : 1;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
