#include "runtime/cuda/driver.hpp"

#include <dlfcn.h>
#include <fmt/format.h>
#include <pthread.h>

#include "core/fail.hpp"

namespace kiln::runtime::cuda {
namespace {

constinit Driver functions{};

void fetch_functions(void* library) {
  const auto get_address =
      reinterpret_cast<PFN_cuGetProcAddress_v12000>(dlsym(library, "cuGetProcAddress_v2"));
  const auto fetch = [&](const char* name, int version) {
    void* address = nullptr;
    // Stream 0 must be the legacy stream. An unknown name is a success with a null address.
    if (get_address) get_address(name, &address, version, CU_GET_PROC_ADDRESS_LEGACY_STREAM, {});
    if (!address) {
      fail(ErrorKind::unavailable, "NVIDIA's driver lacks {}: install version 525 or later", name);
    }
    return address;
  };
#define KILN_FETCH(member, name, version) \
  functions.member = reinterpret_cast<PFN_##name##_v##version>(fetch(#name, version));
  KILN_DRIVER_FUNCTIONS(KILN_FETCH)
#undef KILN_FETCH
  functions.func_get_param_info =
      reinterpret_cast<decltype(Driver::func_get_param_info)>(dlsym(library, "cuFuncGetParamInfo"));
}

GpuSearch start_driver() {
  void* library = dlopen("libcuda.so.1", RTLD_NOW | RTLD_LOCAL);
  if (!library) {
    return {0, fmt::format("NVIDIA's driver is not in LD_LIBRARY_PATH or the system's library "
                           "folders ({}). To use a GPU, install driver 525 or later, or give the "
                           "container access to it",
                           dlerror())};
  }
  const auto init = reinterpret_cast<PFN_cuInit_v2000>(dlsym(library, "cuInit"));
  const CUresult started = init ? init(0) : CUDA_ERROR_STUB_LIBRARY;
  if (started == CUDA_ERROR_STUB_LIBRARY) {
    return {0,
            "the libcuda.so.1 that was found is the toolkit's stub. To use a GPU, take the stubs "
            "folder out of LD_LIBRARY_PATH and install NVIDIA's driver, 525 or later"};
  }
  int count = 0;
  if (started != CUDA_ERROR_NO_DEVICE) {
    fetch_functions(library);
    check(started, started == CUDA_ERROR_NOT_INITIALIZED
                       ? "cannot start NVIDIA's driver (was this process forked after using CUDA?)"
                       : "cannot start NVIDIA's driver");
    check(driver.device_get_count(&count), "cannot count the GPUs");
  }
  if (count == 0) {
    return {0, "NVIDIA's driver sees no GPU. Check nvidia-smi and CUDA_VISIBLE_DEVICES"};
  }
  pthread_atfork(nullptr, nullptr, [] { process_state = ProcessState::forked; });
  return {count, ""};
}

}  // namespace

constinit const Driver& driver = functions;
constinit std::atomic<ProcessState> process_state = ProcessState::running;

void throw_unusable() {
  if (process_state == ProcessState::exiting) {
    fail(ErrorKind::unavailable, "CUDA cannot be used while the process exits");
  }
  fail(ErrorKind::unavailable,
       "CUDA cannot be used in a process forked after it was started. Fork before using the GPU, "
       "or spawn a new process");
}

std::string describe(CUresult result) {
  const char* name = nullptr;
  const char* text = nullptr;
  driver.get_error_name(result, &name);
  driver.get_error_string(result, &text);
  if (!name || !text) return fmt::format("CUDA error {}", static_cast<int>(result));
  return fmt::format("{} ({})", name, text);
}

bool is_sticky(CUresult result) {
  // By number, since older headers do not name them all.
  constexpr int sticky[] = {214, 226, 700, 702, 710, 714, 715, 716, 717, 718, 719, 721, 810, 911};
  return std::ranges::count(sticky, static_cast<int>(result)) > 0;
}

void throw_driver_error(CUresult result, std::string_view what) {
  if (is_sticky(result)) {
    fail(ErrorKind::device_fault,
         "a kernel crashed: {}. This process cannot use the GPU again; compute-sanitizer shows "
         "where it happened",
         describe(result));
  }
  fail(result == CUDA_ERROR_OUT_OF_MEMORY ? ErrorKind::out_of_memory : ErrorKind::device, "{}: {}",
       what, describe(result));
}

}  // namespace kiln::runtime::cuda

namespace kiln::runtime {

GpuSearch find_gpus() {
  if (!cuda::driver_is_usable()) cuda::throw_unusable();
  static const GpuSearch* const search = new GpuSearch(cuda::start_driver());  // Outlives exit().
  return *search;
}

}  // namespace kiln::runtime
