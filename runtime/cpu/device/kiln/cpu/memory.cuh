// Atomics, fences, and loads and stores with cache hints.
#pragma once

namespace kiln_cpu {

template <typename T, typename Update>
T atomic_update(T* address, Update update) {
  T old;
  __atomic_load(address, &old, __ATOMIC_RELAXED);
  T next = update(old);
  while (
      !__atomic_compare_exchange(address, &old, &next, true, __ATOMIC_SEQ_CST, __ATOMIC_RELAXED)) {
    next = update(old);
  }
  return old;
}

}  // namespace kiln_cpu

// Each is defined for exactly CUDA's types, and for all three scopes. `next` is the value to store,
// given `old`. They are templates only to put off compiling them until they are used.
#define KILN_CPU_SCOPED_ATOMIC(name, T, next, ...)                                            \
  template <typename Value = T>                                                               \
  T name(T* address, __VA_ARGS__) {                                                           \
    return kiln_cpu::atomic_update<Value>(address, [=](Value old) -> Value { return next; }); \
  }
#define KILN_CPU_ATOMIC_WITH(name, ...)             \
  KILN_CPU_SCOPED_ATOMIC(name, __VA_ARGS__)         \
  KILN_CPU_SCOPED_ATOMIC(name##_block, __VA_ARGS__) \
  KILN_CPU_SCOPED_ATOMIC(name##_system, __VA_ARGS__)
#define KILN_CPU_ATOMIC(name, T, next) KILN_CPU_ATOMIC_WITH(name, T, next, T value)
#define KILN_CPU_INTEGER_ATOMIC(name, next) \
  KILN_CPU_ATOMIC(name, int, next)          \
  KILN_CPU_ATOMIC(name, unsigned, next)     \
  KILN_CPU_ATOMIC(name, unsigned long long, next)
#define KILN_CPU_ANY_INTEGER_ATOMIC(name, next) \
  KILN_CPU_INTEGER_ATOMIC(name, next)           \
  KILN_CPU_ATOMIC(name, long long, next)
#define KILN_CPU_COMPARE_AND_SWAP(T) \
  KILN_CPU_ATOMIC_WITH(atomicCAS, T, old == expected ? value : old, T expected, T value)

KILN_CPU_INTEGER_ATOMIC(atomicAdd, old + value)
KILN_CPU_ATOMIC(atomicAdd, float, old + value)
KILN_CPU_ATOMIC(atomicAdd, double, old + value)
KILN_CPU_ATOMIC(atomicSub, int, old - value)
KILN_CPU_ATOMIC(atomicSub, unsigned, old - value)
KILN_CPU_INTEGER_ATOMIC(atomicExch, value)
KILN_CPU_ATOMIC(atomicExch, float, value)
KILN_CPU_ANY_INTEGER_ATOMIC(atomicMin, value < old ? value : old)
KILN_CPU_ANY_INTEGER_ATOMIC(atomicMax, value > old ? value : old)
KILN_CPU_ANY_INTEGER_ATOMIC(atomicAnd, (old & value))
KILN_CPU_ANY_INTEGER_ATOMIC(atomicOr, old | value)
KILN_CPU_ANY_INTEGER_ATOMIC(atomicXor, old ^ value)
KILN_CPU_ATOMIC(atomicInc, unsigned, old >= value ? 0 : old + 1)
KILN_CPU_ATOMIC(atomicDec, unsigned, old == 0 || old > value ? value : old - 1)
KILN_CPU_COMPARE_AND_SWAP(unsigned short)
KILN_CPU_COMPARE_AND_SWAP(int)
KILN_CPU_COMPARE_AND_SWAP(unsigned)
KILN_CPU_COMPARE_AND_SWAP(unsigned long long)
#undef KILN_CPU_COMPARE_AND_SWAP
#undef KILN_CPU_ANY_INTEGER_ATOMIC
#undef KILN_CPU_INTEGER_ATOMIC
#undef KILN_CPU_ATOMIC
#undef KILN_CPU_ATOMIC_WITH
#undef KILN_CPU_SCOPED_ATOMIC

// Atomic for each element, as on the GPU.
template <typename Float = float>
float2 atomicAdd(float2* to, float2 v) {
  return {atomicAdd<Float>(&to->x, v.x), atomicAdd<Float>(&to->y, v.y)};
}
template <typename Float = float>
float4 atomicAdd(float4* to, float4 v) {
  return {atomicAdd<Float>(&to->x, v.x), atomicAdd<Float>(&to->y, v.y),
          atomicAdd<Float>(&to->z, v.z), atomicAdd<Float>(&to->w, v.w)};
}

inline void __threadfence_block() { __atomic_signal_fence(__ATOMIC_SEQ_CST); }
inline void __threadfence() { __atomic_thread_fence(__ATOMIC_SEQ_CST); }
inline void __threadfence_system() { __threadfence(); }

#define KILN_CPU_LOAD(name)  \
  template <typename T>      \
  T name(const T* address) { \
    return *address;         \
  }
#define KILN_CPU_STORE(name)                                              \
  template <typename T>                                                   \
  void name(T* address, typename kiln_cpu::Unreferenced<T>::Type value) { \
    *address = value;                                                     \
  }

KILN_CPU_LOAD(__ldg)
KILN_CPU_LOAD(__ldca)
KILN_CPU_LOAD(__ldcs)
KILN_CPU_LOAD(__ldlu)
KILN_CPU_STORE(__stwb)
KILN_CPU_STORE(__stcg)
KILN_CPU_STORE(__stcs)
KILN_CPU_STORE(__stwt)
#undef KILN_CPU_STORE
#undef KILN_CPU_LOAD

// These two see other blocks' writes, so the compiler may not reuse an earlier load.
template <typename T>
T __ldcg(const T* address) {
  __threadfence_block();
  return *address;
}
template <typename T>
T __ldcv(const T* address) {
  return __ldcg(address);
}
