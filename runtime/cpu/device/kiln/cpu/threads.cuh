// A thread's place in the grid, the block's barrier, and the ways to stop a kernel.
#pragma once

#include "abi.hpp"

static thread_local uint3 threadIdx;
static thread_local uint3 blockIdx;
static thread_local dim3 blockDim;
static thread_local dim3 gridDim;
constexpr int warpSize = kiln_cpu::warp_size;

namespace kiln_cpu {

static thread_local Block* block;

inline unsigned thread_rank() {
  return threadIdx.x + blockDim.x * (threadIdx.y + blockDim.y * threadIdx.z);
}

/// Other threads run while this one waits, and they all share the one threadIdx.
struct KeepThreadIdx {
  const uint3 kept = threadIdx;
  ~KeepThreadIdx() { threadIdx = kept; }
};

__attribute__((noinline)) inline unsigned sync_block(bool vote) {
  const KeepThreadIdx keep;
  return block->sync_block(thread_rank(), vote);
}

[[noreturn]] inline void abort_launch(const char* reason) {
  block->abort(thread_rank(), reason);
  __builtin_unreachable();
}

}  // namespace kiln_cpu

inline void __syncthreads() { kiln_cpu::sync_block(false); }
inline int __syncthreads_count(int vote) { return kiln_cpu::sync_block(vote); }
inline int __syncthreads_or(int vote) { return __syncthreads_count(vote) != 0; }
inline int __syncthreads_and(int vote) { return __syncthreads_count(!vote) == 0; }

inline void __nanosleep(unsigned) {}

[[noreturn]] inline void __trap() { kiln_cpu::abort_launch("it called __trap()"); }

#define KILN_CPU_QUOTE(text) #text
#define KILN_CPU_PLACE(line) __FILE__ "(" KILN_CPU_QUOTE(line) ")"
#ifdef NDEBUG
#define assert(...) static_cast<void>(0)
#else
#define assert(...)           \
  ((__VA_ARGS__)              \
       ? static_cast<void>(0) \
       : kiln_cpu::abort_launch(KILN_CPU_PLACE(__LINE__) ": assertion failed: " #__VA_ARGS__))
#endif

inline long long clock64() { return kiln_cpu::block->nanoseconds(); }
KILN_CPU_LIBRARY clock_t clock() { return clock64(); }
