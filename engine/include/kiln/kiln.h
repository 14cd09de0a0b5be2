// Kiln's C ABI, for C99 and for any language that can call C.
//
// Objects are opaque handles. Each that a function gives is the caller's to release, in any order,
// and releasing null does nothing. A function that fails returns a status other than KILN_OK,
// leaves its results untouched and sets kiln_last_error(). A null stream is the legacy default
// stream. Dtypes go by NumPy's names, such as "float32".
#pragma once

// NOLINTBEGIN(modernize-*,readability-identifier-naming,performance-enum-size): this is C.
#include <kiln/export.hpp>

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef enum kiln_status {
  KILN_OK = 0,
  KILN_ERROR_TYPE = 1,           ///< A wrong dtype, kind of argument or argument count.
  KILN_ERROR_VALUE = 2,          ///< A wrong shape, size, name or setting, or a null pointer.
  KILN_ERROR_AXIS = 3,           ///< An axis out of range.
  KILN_ERROR_INDEX = 4,          ///< An index out of range.
  KILN_ERROR_OVERFLOW = 5,       ///< A scalar that its parameter cannot hold.
  KILN_ERROR_LAYOUT = 6,         ///< A non-contiguous array where a kernel needs a plain pointer.
  KILN_ERROR_COMPILE = 7,        ///< The compiler refused a kernel; the message holds its log.
  KILN_ERROR_UNAVAILABLE = 8,    ///< A driver, compiler, device or precompiled variant is missing.
  KILN_ERROR_OUT_OF_MEMORY = 9,  ///< The device stays usable.
  KILN_ERROR_DEVICE = 10,        ///< The device refused a request, and stays usable.
  KILN_ERROR_DEVICE_FAULT = 11,  ///< A kernel crashed, and the device's context is lost.
  KILN_ERROR_FILE = 12,          ///< A file that cannot be read, written or understood.
  KILN_ERROR_INTERNAL = 13,      ///< Any other failure.
} kiln_status;

typedef struct kiln_options kiln_options;
typedef struct kiln_engine kiln_engine;
typedef struct kiln_stream kiln_stream;
typedef struct kiln_graph kiln_graph;
typedef struct kiln_array kiln_array;
typedef struct kiln_kernel kiln_kernel;
typedef struct kiln_call kiln_call;

struct DLManagedTensorVersioned;  // From dlpack.h, version 1.0 or later.

/// The message of this thread's latest failure. It lasts until the next.
KILN_API const char* kiln_last_error(void);

// Options

typedef void* (*kiln_allocate_function)(void* user, size_t bytes, void* cu_stream);
typedef void (*kiln_free_function)(void* user, void* memory, size_t bytes, void* cu_stream);
/// `level` is 0 for debug, 1 for info and 2 for a warning.
typedef void (*kiln_log_function)(void* user, int level, const char* message);

KILN_API kiln_status kiln_options_create(kiln_options** options);
KILN_API void kiln_options_release(kiln_options* options);
/// `name` is that of a field of EngineOptions: "device", "cache_dir", "record", "nvrtc", "cxx" or
/// "log_level". Each use of "bundle" adds a file.
KILN_API kiln_status kiln_options_set(kiln_options* options, const char* name, const char* value);
/// "cache_max_size", "memory_limit", "copy_threads", "may_compile", "general_only", "check_bounds".
KILN_API kiln_status kiln_options_set_integer(kiln_options* options, const char* name,
                                              int64_t value);
/// The bytes must outlive the engine.
KILN_API kiln_status kiln_options_add_bundle(kiln_options* options, const void* bytes, size_t size);
/// The host's CUcontext, which must outlive the engine and its arrays.
KILN_API kiln_status kiln_options_set_context(kiln_options* options, void* cu_context);
/// Both are in stream order and may be called from any thread. `allocate` gives null if it fails.
KILN_API kiln_status kiln_options_set_allocator(kiln_options* options,
                                                kiln_allocate_function allocate,
                                                kiln_free_function free, void* user);
KILN_API kiln_status kiln_options_set_log_sink(kiln_options* options, kiln_log_function sink,
                                               void* user);

// Engines, streams and graphs

/// `options` may be null.
KILN_API kiln_status kiln_engine_create(const kiln_options* options, kiln_engine** engine);
KILN_API void kiln_engine_release(kiln_engine* engine);
/// The GPU's ordinal, or -1 for the CPU device.
KILN_API kiln_status kiln_engine_device(const kiln_engine* engine, int* ordinal);
KILN_API kiln_status kiln_engine_synchronize(const kiln_engine* engine);

KILN_API kiln_status kiln_stream_create(const kiln_engine* engine, kiln_stream** stream);
/// The host's CUstream or cudaStream_t, which must outlive the arrays used on it.
KILN_API kiln_status kiln_stream_borrow(const kiln_engine* engine, void* cu_stream,
                                        kiln_stream** stream);
KILN_API void kiln_stream_release(kiln_stream* stream);
KILN_API void* kiln_stream_handle(const kiln_stream* stream);
/// `stream` is not null here.
KILN_API kiln_status kiln_stream_synchronize(const kiln_stream* stream);
/// Between these two, calls on the stream are recorded and not run.
KILN_API kiln_status kiln_stream_begin_capture(const kiln_stream* stream);
KILN_API kiln_status kiln_stream_end_capture(const kiln_stream* stream, kiln_graph** graph);

KILN_API kiln_status kiln_graph_launch(const kiln_graph* graph, const kiln_stream* stream);
KILN_API void kiln_graph_release(kiln_graph* graph);

// Arrays. Strides are in bytes, and null stands for C order.

KILN_API kiln_status kiln_array_empty(const kiln_engine* engine, const char* dtype, int rank,
                                      const int64_t* shape, const kiln_stream* stream,
                                      kiln_array** array);
/// Views host memory, which must outlive every use. A call on such arrays moves them by itself.
KILN_API kiln_status kiln_array_on_host(void* data, const char* dtype, int rank,
                                        const int64_t* shape, const int64_t* strides,
                                        kiln_array** array);
/// Views device memory, which must be ready in the order of `stream` and outlive the work on it.
KILN_API kiln_status kiln_array_on_device(const kiln_engine* engine, void* data, const char* dtype,
                                          int rank, const int64_t* shape, const int64_t* strides,
                                          const kiln_stream* stream, kiln_array** array);
/// Views a tensor that is ready in the order of `stream`. If it succeeds, Kiln calls the deleter.
KILN_API kiln_status kiln_array_from_dlpack(const kiln_engine* engine,
                                            struct DLManagedTensorVersioned* tensor,
                                            const kiln_stream* stream, kiln_array** array);
/// A view that is ready in the order of `stream`, and lasts until the caller calls its deleter.
KILN_API kiln_status kiln_array_to_dlpack(const kiln_array* array, const kiln_stream* stream,
                                          struct DLManagedTensorVersioned** tensor);
KILN_API void kiln_array_release(kiln_array* array);

/// Between any two arrays of one shape and dtype. Host memory is done with when it returns.
KILN_API kiln_status kiln_array_copy(const kiln_array* to, const kiln_array* from,
                                     const kiln_stream* stream);
/// Waits for the array, and copies its values in C order. `size` must be their size in bytes.
KILN_API kiln_status kiln_array_read(const kiln_array* array, void* values, size_t size);

/// For a null array, these give null or zero. The pointers last as long as the handle.
KILN_API void* kiln_array_data(const kiln_array* array);
KILN_API const char* kiln_array_dtype(const kiln_array* array);
KILN_API int kiln_array_rank(const kiln_array* array);
KILN_API const int64_t* kiln_array_shape(const kiln_array* array);
KILN_API const int64_t* kiln_array_strides(const kiln_array* array);

// Kernels. Each compiles when it is first launched.

KILN_API kiln_status kiln_kernel_elementwise(const kiln_engine* engine, const char* name,
                                             const char* in_params, const char* out_params,
                                             const char* operation, kiln_kernel** kernel);
/// `identity` is null if there is none.
KILN_API kiln_status kiln_kernel_reduction(const kiln_engine* engine, const char* name,
                                           const char* in_params, const char* out_params,
                                           const char* map_expr, const char* reduce_expr,
                                           const char* post_map_expr, const char* identity,
                                           kiln_kernel** kernel);
/// The `extern "C" __global__` function `name` in `code`.
KILN_API kiln_status kiln_kernel_raw(const kiln_engine* engine, const char* name, const char* code,
                                     kiln_kernel** kernel);
/// `expression` is in NumPy's syntax, as "e = exp(x); e / sum(e)". Scalars promote as Python's do.
KILN_API kiln_status kiln_kernel_fused(const kiln_engine* engine, const char* name,
                                       const char* in_params, const char* expression,
                                       kiln_kernel** kernel);
/// A kernel of any kind, with every field, from the `size` bytes of a kernel file or a bundle.
KILN_API kiln_status kiln_kernel_parse(const kiln_engine* engine, const char* name,
                                       const void* bytes, size_t size, kiln_kernel** kernel);
KILN_API kiln_status kiln_kernel_read(const kiln_engine* engine, const char* name, const char* path,
                                      kiln_kernel** kernel);
KILN_API void kiln_kernel_release(kiln_kernel* kernel);

// Calls. A call holds a kernel's arguments and settings, and can be changed and launched again, by
// one thread at a time. Positions count from zero: the inputs, then every output or none.

KILN_API kiln_status kiln_call_create(const kiln_kernel* kernel, kiln_call** call);
KILN_API void kiln_call_release(kiln_call* call);

KILN_API kiln_status kiln_call_set_array(kiln_call* call, int position, const kiln_array* array);
/// A scalar is converted to its parameter's type.
KILN_API kiln_status kiln_call_set_real(kiln_call* call, int position, double value);
KILN_API kiln_status kiln_call_set_integer(kiln_call* call, int position, int64_t value);
KILN_API kiln_status kiln_call_set_scalar(kiln_call* call, int position, const char* dtype,
                                          const void* value);
/// Raw kernels: a struct by value.
KILN_API kiln_status kiln_call_set_bytes(kiln_call* call, int position, const void* bytes,
                                         size_t size);

/// Reductions: the axes to reduce, or all of them if `axes` is null.
KILN_API kiln_status kiln_call_set_axes(kiln_call* call, int count, const int64_t* axes,
                                        int keepdims);
/// Maps with no plain array: the number of elements.
KILN_API kiln_status kiln_call_set_size(kiln_call* call, int64_t size);
/// Kernels with pointer parameters: the values of `i`.
KILN_API kiln_status kiln_call_set_range(kiln_call* call, int64_t start, int64_t stop,
                                         int64_t step);
/// Raw kernels, which need it.
KILN_API kiln_status kiln_call_set_grid(kiln_call* call, const unsigned grid[3],
                                        const unsigned block[3], unsigned shared_bytes);

KILN_API kiln_status kiln_call_launch(kiln_call* call, const kiln_stream* stream);
/// An output that the latest launch created because none were set.
KILN_API kiln_status kiln_call_output(const kiln_call* call, int index, kiln_array** array);

#ifdef __cplusplus
}
#endif
// NOLINTEND(modernize-*,readability-identifier-naming,performance-enum-size)
