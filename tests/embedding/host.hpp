// What the tests need to play a host application.
#pragma once

#include <cuda.h>
#include <dlfcn.h>

#include "tests/support/engine.hpp"

/// A function of NVIDIA's driver, under the name and with the type that cuda.h gives it.
#define DRIVER(function) ::kiln::test::find_in_driver<decltype(function)>(KILN_TEXT_OF(function))
#define KILN_TEXT_OF(name) #name

namespace kiln::test {

template <typename Function>
Function* find_in_driver(const char* name) {
  return reinterpret_cast<Function*>(dlsym(dlopen("libcuda.so.1", RTLD_NOW), name));
}

/// Notes that the test is skipped, if there is no GPU.
inline bool has_gpu() {
  if (!engine().device().is_gpu) WARN("skipped: no GPU");
  return engine().device().is_gpu;
}

/// Makes the primary context current for a scope, as the CUDA runtime would.
class PrimaryContext {
 public:
  PrimaryContext() {
    CUcontext context = nullptr;
    REQUIRE(DRIVER(cuDevicePrimaryCtxRetain)(&context, device_) == CUDA_SUCCESS);
    REQUIRE(DRIVER(cuCtxPushCurrent)(context) == CUDA_SUCCESS);
  }
  PrimaryContext(const PrimaryContext&) = delete;
  ~PrimaryContext() {
    DRIVER(cuCtxPopCurrent)(nullptr);
    DRIVER(cuDevicePrimaryCtxRelease)(device_);
  }

 private:
  CUdevice device_ = engine().device().ordinal;
};

inline Engine engine_with(const std::function<void(EngineOptions&)>& change) {
  EngineOptions options = shared_test_options();
  change(options);
  return Engine(options);
}

inline Engine engine_limited_to(std::uint64_t bytes) {
  return engine_with([&](EngineOptions& options) { options.memory_limit = bytes; });
}

inline ElementwiseDefinition increment_definition() {
  return {.name = "increment", .in_params = "T x", .out_params = "T y", .operation = "y = x + 1"};
}

template <typename T>
std::vector<T> iota_vector(std::size_t size, T first = 0) {
  std::vector<T> values(size);
  std::iota(values.begin(), values.end(), first);
  return values;
}

/// Enough terms that a sum is split over many blocks, and so needs scratch.
inline constexpr std::int64_t split_size = 1 << 19;

}  // namespace kiln::test
