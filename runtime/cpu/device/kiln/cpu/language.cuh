// CUDA's qualifiers, and the little of the C and C++ libraries that NVRTC has built in.
#pragma once

#include <initializer_list>

#define KILN_CPU 1
#define __CUDACC__ 1
#define __CUDACC_RTC__ 1

// Kernels are all that a module exports.
#define __global__ __attribute__((visibility("default")))
#define __device__
#define __host__
#define __constant__
#define __managed__
#define __grid_constant__
// A block's threads are fibers of one host thread.
#define __shared__ thread_local
#define __forceinline__ inline
// The standard library writes __attribute__((__noinline__)), so this can only be empty.
#define __noinline__
#define __launch_bounds__(...)
#define __maxnreg__(count)
#define __align__(bytes) __attribute__((aligned(bytes)))
#if !__has_builtin(__builtin_assume)
#define __builtin_assume(condition) static_cast<void>(0)
#endif

// Marks a function whose name the C or C++ library may declare too, once a cuda/std header has
// brought it in. A template can stand beside that declaration; a plain function would clash.
#define KILN_CPU_LIBRARY template <int = 0>

#undef NULL
#define NULL 0

typedef __SIZE_TYPE__ size_t;
typedef __PTRDIFF_TYPE__ ptrdiff_t;
typedef long clock_t;

extern "C" {
int printf(const char*, ...);
void* memcpy(void*, const void*, size_t) noexcept;
void* memset(void*, int, size_t) noexcept;
void* malloc(size_t) noexcept;
void free(void*) noexcept;
}

// Stands in for <new>, unless that comes later: a plain function is preferred to a template.
template <typename Void = void>
void* operator new(size_t, Void* place) noexcept {
  return const_cast<void*>(static_cast<const volatile void*>(place));
}

namespace kiln_cpu {

template <typename To, typename From>
To bits_as(From from) {
  To to{};
  __builtin_memcpy(&to, &from, sizeof to < sizeof from ? sizeof to : sizeof from);
  return to;
}

template <typename T>
struct Unreferenced {
  using Type = T;
};
template <typename T>
struct Unreferenced<T&> : Unreferenced<T> {};
template <typename T>
struct Unreferenced<T&&> : Unreferenced<T> {};

namespace builtin_std {

template <typename T>
constexpr typename Unreferenced<T>::Type&& move(T&& value) noexcept {
  return static_cast<typename Unreferenced<T>::Type&&>(value);
}

template <typename T>
constexpr T&& forward(typename Unreferenced<T>::Type& value) noexcept {
  return static_cast<T&&>(value);
}

}  // namespace builtin_std
}  // namespace kiln_cpu

// Found only as long as the standard library has not declared its own.
namespace std {
using namespace kiln_cpu::builtin_std;
}
