// Kiln as a guest of the CUDA runtime and cuBLAS: their memory and their stream, with no copy and
// no wait in between. It computes the length of relu(W x).
#include <cublas_v2.h>
#include <cuda_runtime.h>
#include <kiln/kiln.hpp>

#include <cmath>
#include <iostream>

namespace {

constexpr int n = 1000;

template <typename Status>
void check(Status status) {
  if (status != Status{}) throw std::runtime_error("CUDA failed: " + std::to_string(status));
}

/// Kiln takes the memory of its results from the runtime's pool.
kiln::Allocator runtime_allocator() {
  return {[](std::size_t bytes, std::uintptr_t stream) {
            void* memory = nullptr;
            const cudaError_t status =
                cudaMallocAsync(&memory, bytes, reinterpret_cast<cudaStream_t>(stream));
            return status == cudaSuccess ? memory : nullptr;
          },
          [](void* memory, std::size_t /*bytes*/, std::uintptr_t stream) {
            cudaFreeAsync(memory, reinterpret_cast<cudaStream_t>(stream));
          }};
}

float length_of_layer(cudaStream_t native, cublasHandle_t blas, float* weights, float* products) {
  const kiln::Engine engine({.device = "cuda", .allocator = runtime_allocator()});
  const kiln::Stream stream = engine.borrow_stream(reinterpret_cast<std::uintptr_t>(native));
  const kiln::Kernel identity =
      engine.elementwise({"identity", "int32 n", "float32 w", "w = i / n == i % n"});
  const kiln::Kernel alternate =
      engine.elementwise({"alternate", "", "float32 x", "x = i % 2 ? 2 : -2"});
  const kiln::Kernel relu_length = engine.reduction(
      {"relu_length", "T x", "T y", "x > 0 ? x * x : 0", "a + b", "y = sqrt(a)", "0"});

  const kiln::Array w = engine.wrap({.data = weights, .shape = {n, n}}, &stream);
  const kiln::Array y = engine.wrap({.data = products, .shape = {n}}, &stream);
  identity(n, w, kiln::on(stream));
  const kiln::Array x = alternate(kiln::size(n), kiln::on(stream));
  const float one = 1;
  const float zero = 0;
  check(cublasSgemv(blas, CUBLAS_OP_T, n, n, &one, weights, n, static_cast<float*>(x.data()), 1,
                    &zero, products, 1));
  return relu_length(y, kiln::on(stream)).item().as<float>();
}

}  // namespace

int main() try {
  if (int gpus = 0; cudaGetDeviceCount(&gpus) != cudaSuccess || gpus == 0) {
    std::cout << "skipped: no GPU\n";
    return 77;
  }
  cudaStream_t stream = nullptr;
  cublasHandle_t blas = nullptr;
  float* weights = nullptr;
  float* products = nullptr;
  check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
  check(cublasCreate(&blas));
  check(cublasSetStream(blas, stream));
  check(cudaMalloc(&weights, sizeof(float) * n * n));
  check(cudaMalloc(&products, sizeof(float) * n));

  const float length = length_of_layer(stream, blas, weights, products);
  std::cout << "the length is " << length << '\n';

  check(cudaFree(products));
  check(cudaFree(weights));
  check(cublasDestroy(blas));
  check(cudaStreamDestroy(stream));
  return std::abs(length - std::sqrt(2.0 * n)) < 1e-3 ? 0 : 1;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
