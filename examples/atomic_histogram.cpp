// A raw kernel counts bytes. Each block fills a histogram in shared memory, then adds it to the
// total.
#include <kiln/kiln.hpp>

#include <iostream>
#include <random>

constexpr const char* code = R"(
extern "C" __global__ void histogram(const unsigned char* bytes, unsigned* counts, int n) {
  __shared__ unsigned own[256];
  own[threadIdx.x] = 0;
  __syncthreads();
  for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += gridDim.x * blockDim.x) {
    atomicAdd(&own[bytes[i]], 1);
  }
  __syncthreads();
  atomicAdd(&counts[threadIdx.x], own[threadIdx.x]);
})";

int main() try {
  std::mt19937 random;
  std::vector<std::uint8_t> bytes(1'000'003);
  std::vector<std::uint32_t> expected(256);
  for (std::uint8_t& byte : bytes) {
    byte = random() % 128 + random() % 129;
    ++expected[byte];
  }

  const kiln::Engine engine;
  const kiln::RawKernel histogram = engine.raw_kernel(code, "histogram");
  const kiln::Array counts = engine.zeros({256}, kiln::DType::uint32);
  histogram({64}, {256}, engine.upload(bytes), counts, bytes.size());

  const std::vector<std::uint32_t> result = counts.to_vector<std::uint32_t>();
  std::cout << "bins 0, 128 and 255 hold " << result[0] << ", " << result[128] << " and "
            << result[255] << " bytes\n";
  return result == expected ? 0 : 1;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
