// NVIDIA's driver, for the hand-written code that Kiln is compared with.
#pragma once

#include <cuda.h>
#include <dlfcn.h>
#include <kiln/kiln.hpp>

namespace kiln::bench {

template <typename Function>
Function* driver(const char* name) {
  return reinterpret_cast<Function*>(dlsym(dlopen("libcuda.so.1", RTLD_NOW), name));
}

/// Loads the kernel `name` of `code` by hand, and leaves the engine's context current.
inline CUfunction load_by_hand(const Engine& engine, const char* code, const char* name) {
  const std::string image = engine.raw_module({code}).compile().image;
  CUcontext context = nullptr;
  CUmodule module = nullptr;
  CUfunction function = nullptr;
  driver<decltype(cuDevicePrimaryCtxRetain)>("cuDevicePrimaryCtxRetain")(&context,
                                                                         engine.device().ordinal);
  driver<decltype(cuCtxSetCurrent)>("cuCtxSetCurrent")(context);
  driver<decltype(cuModuleLoadData)>("cuModuleLoadData")(&module, image.data());
  driver<decltype(cuModuleGetFunction)>("cuModuleGetFunction")(&function, module, name);
  return function;
}

}  // namespace kiln::bench
