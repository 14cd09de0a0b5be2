// The CUDA driver, loaded on first use.
#pragma once

#include <cuda.h>
#include <cudaTypedefs.h>

#include <atomic>
#include <cstdint>
#include <string>
#include <string_view>

#include "runtime/device.hpp"

// Each function is fetched at the version of its typedef: under one name, CUDA_VERSION may give a
// function with other parameters than cuda.h declares.
#define KILN_DRIVER_FUNCTIONS(X)                                                    \
  X(get_error_name, cuGetErrorName, 6000)                                           \
  X(get_error_string, cuGetErrorString, 6000)                                       \
  X(device_get_count, cuDeviceGetCount, 2000)                                       \
  X(device_get, cuDeviceGet, 2000)                                                  \
  X(device_get_name, cuDeviceGetName, 2000)                                         \
  X(device_get_attribute, cuDeviceGetAttribute, 2000)                               \
  X(device_total_mem, cuDeviceTotalMem, 3020)                                       \
  X(primary_ctx_retain, cuDevicePrimaryCtxRetain, 7000)                             \
  X(primary_ctx_release, cuDevicePrimaryCtxRelease, 11000)                          \
  X(ctx_get_current, cuCtxGetCurrent, 4000)                                         \
  X(ctx_push_current, cuCtxPushCurrent, 4000)                                       \
  X(ctx_pop_current, cuCtxPopCurrent, 4000)                                         \
  X(ctx_synchronize, cuCtxSynchronize, 2000)                                        \
  X(ctx_get_device, cuCtxGetDevice, 2000)                                           \
  X(mem_host_alloc, cuMemHostAlloc, 2020)                                           \
  X(mem_free_host, cuMemFreeHost, 2000)                                             \
  X(mem_get_info, cuMemGetInfo, 3020)                                               \
  X(mem_pool_create, cuMemPoolCreate, 11020)                                        \
  X(mem_pool_destroy, cuMemPoolDestroy, 11020)                                      \
  X(mem_pool_set_attribute, cuMemPoolSetAttribute, 11020)                           \
  X(mem_pool_trim_to, cuMemPoolTrimTo, 11020)                                       \
  X(mem_alloc_from_pool_async, cuMemAllocFromPoolAsync, 11020)                      \
  X(mem_free_async, cuMemFreeAsync, 11020)                                          \
  X(memset_d8_async, cuMemsetD8Async, 3020)                                         \
  X(memcpy_htod_async, cuMemcpyHtoDAsync, 3020)                                     \
  X(memcpy_dtoh_async, cuMemcpyDtoHAsync, 3020)                                     \
  X(memcpy_dtod_async, cuMemcpyDtoDAsync, 3020)                                     \
  X(stream_create, cuStreamCreate, 2000)                                            \
  X(stream_destroy, cuStreamDestroy, 4000)                                          \
  X(stream_get_id, cuStreamGetId, 12000)                                            \
  X(stream_query, cuStreamQuery, 2000)                                              \
  X(stream_synchronize, cuStreamSynchronize, 2000)                                  \
  X(stream_wait_event, cuStreamWaitEvent, 3020)                                     \
  X(stream_is_capturing, cuStreamIsCapturing, 10000)                                \
  X(stream_get_capture_info, cuStreamGetCaptureInfo, 11030)                         \
  X(stream_begin_capture, cuStreamBeginCapture, 10010)                              \
  X(stream_end_capture, cuStreamEndCapture, 10000)                                  \
  X(exchange_capture_mode, cuThreadExchangeStreamCaptureMode, 10010)                \
  X(graph_instantiate, cuGraphInstantiateWithFlags, 11040)                          \
  X(graph_launch, cuGraphLaunch, 10000)                                             \
  X(graph_destroy, cuGraphDestroy, 10000)                                           \
  X(graph_exec_destroy, cuGraphExecDestroy, 10000)                                  \
  X(graph_retain_user_object, cuGraphRetainUserObject, 11030)                       \
  X(user_object_create, cuUserObjectCreate, 11030)                                  \
  X(event_create, cuEventCreate, 2000)                                              \
  X(event_destroy, cuEventDestroy, 4000)                                            \
  X(event_record, cuEventRecord, 2000)                                              \
  X(event_query, cuEventQuery, 2000)                                                \
  X(event_synchronize, cuEventSynchronize, 2000)                                    \
  X(event_elapsed_time, cuEventElapsedTime, 2000)                                   \
  X(module_load_data_ex, cuModuleLoadDataEx, 2010)                                  \
  X(module_unload, cuModuleUnload, 2000)                                            \
  X(module_get_function, cuModuleGetFunction, 2000)                                 \
  X(module_get_global, cuModuleGetGlobal, 3020)                                     \
  X(occupancy_max_active_blocks, cuOccupancyMaxActiveBlocksPerMultiprocessor, 6050) \
  X(func_get_attribute, cuFuncGetAttribute, 2020)                                   \
  X(func_set_attribute, cuFuncSetAttribute, 9000)                                   \
  X(launch_kernel, cuLaunchKernel, 4000)

namespace kiln::runtime::cuda {

struct Driver {
#define KILN_DECLARE(member, name, version) PFN_##name##_v##version member;
  KILN_DRIVER_FUNCTIONS(KILN_DECLARE)
#undef KILN_DECLARE
  /// cuFuncGetParamInfo, or null: it came with CUDA 12.4.
  CUresult (*func_get_param_info)(CUfunction, std::size_t, std::size_t*, std::size_t*);
};

/// Filled in once, by the first find_gpus() that finds a GPU, and never unloaded.
extern const Driver& driver;

/// CUDA may not be called in a forked child, nor once its own exit handlers may have run.
enum class ProcessState : std::uint8_t { running, forked, exiting };
extern std::atomic<ProcessState> process_state;

inline bool driver_is_usable() {
  return process_state.load(std::memory_order_relaxed) == ProcessState::running;
}

[[noreturn]] void throw_unusable();

/// As "CUDA_ERROR_INVALID_VALUE (invalid argument)".
std::string describe(CUresult result);

/// Whether the context is lost.
bool is_sticky(CUresult result);

/// Throws the kind of Error that fits `result`. `what` is as "cannot create a stream".
[[noreturn]] void throw_driver_error(CUresult result, std::string_view what);

inline void check(CUresult result, std::string_view what) {
  if (result != CUDA_SUCCESS) [[unlikely]]
    throw_driver_error(result, what);
}

}  // namespace kiln::runtime::cuda
