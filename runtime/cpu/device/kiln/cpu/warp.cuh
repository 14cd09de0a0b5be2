// Shuffles, votes, matches and reductions. In each, the lanes meet and see one another's values.
#pragma once

namespace kiln_cpu {

using Word = unsigned long long;

inline int lane() { return thread_rank() % warp_size; }

__attribute__((noinline)) inline WarpValues sync_warp(unsigned mask, Word value) {
  const KeepThreadIdx keep;
  return block->sync_warp(thread_rank(), mask, value);
}

/// CUDA leaves the value of a lane that takes no part undefined.
__attribute__((noinline)) inline Word read_lane(unsigned mask, Word value, int source) {
  const WarpValues warp = sync_warp(mask, value);
  return warp.present >> source & 1 ? warp.by_lane[source] : 0;
}

inline unsigned lanes_holding(WarpValues warp, Word value) {
  unsigned lanes = 0;
  for (unsigned i = 0; i < warp_size; ++i) lanes |= unsigned{warp.by_lane[i] == value} << i;
  return lanes & warp.present;
}

inline unsigned match_any(unsigned mask, Word value) {
  return lanes_holding(sync_warp(mask, value), value);
}

inline unsigned match_all(unsigned mask, Word value, int* all) {
  const WarpValues warp = sync_warp(mask, value);
  *all = lanes_holding(warp, value) == warp.present;
  return *all ? mask : 0;
}

// The lane that each kind of shuffle reads. `width` divides the warp into segments.
inline int indexed_lane(int index, int width) { return (lane() & -width) | (index & (width - 1)); }
inline int lane_below(unsigned delta, int width) {
  const int step = delta % warp_size;
  return lane() % width >= step ? lane() - step : lane();
}
inline int lane_above(unsigned delta, int width) {
  const int step = delta % warp_size;
  return lane() % width + step < width ? lane() + step : lane();
}
inline int partner_lane(int bits, int width) {
  const int partner = (lane() ^ bits) & (warp_size - 1);
  return partner <= (lane() | (width - 1)) ? partner : lane();
}

template <typename T>
T shuffle(unsigned mask, T value, int source) {
  return bits_as<T>(read_lane(mask, bits_as<Word>(value), source));
}

template <typename T, typename Combine>
T reduce(unsigned mask, T value, Combine combine) {
  const WarpValues warp = sync_warp(mask, value);
  for (unsigned others = warp.present & ~(1u << lane()); others != 0; others &= others - 1) {
    value = combine(value, static_cast<T>(warp.by_lane[__builtin_ctz(others)]));
  }
  return value;
}

}  // namespace kiln_cpu

inline void __syncwarp(unsigned mask = ~0u) { kiln_cpu::sync_warp(mask, 0); }

/// The lanes that reach this same line together.
inline unsigned __activemask(unsigned line = __builtin_LINE()) {
  return kiln_cpu::match_any(0, line);
}

inline unsigned __ballot_sync(unsigned mask, int vote) {
  return kiln_cpu::lanes_holding(kiln_cpu::sync_warp(mask, vote != 0), 1);
}
inline int __any_sync(unsigned mask, int vote) { return __ballot_sync(mask, vote) != 0; }
inline int __all_sync(unsigned mask, int vote) { return __ballot_sync(mask, !vote) == 0; }
inline int __uni_sync(unsigned mask, int vote) {
  int all;
  kiln_cpu::match_all(mask, vote != 0, &all);
  return all;
}

// Overloads, as in CUDA, so that narrow integers and classes convert. They are templates only to
// put off compiling them until they are used.
#define KILN_CPU_SHUFFLE(name, T, Operand, source)                                  \
  template <typename Value = T>                                                     \
  T name(unsigned mask, T value, Operand operand, int width = warpSize) {           \
    return kiln_cpu::shuffle<Value>(mask, value, kiln_cpu::source(operand, width)); \
  }
#define KILN_CPU_WARP_FUNCTIONS(T)                                         \
  KILN_CPU_SHUFFLE(__shfl_sync, T, int, indexed_lane)                      \
  KILN_CPU_SHUFFLE(__shfl_up_sync, T, unsigned, lane_below)                \
  KILN_CPU_SHUFFLE(__shfl_down_sync, T, unsigned, lane_above)              \
  KILN_CPU_SHUFFLE(__shfl_xor_sync, T, int, partner_lane)                  \
  template <typename Word = kiln_cpu::Word>                                \
  unsigned __match_any_sync(unsigned mask, T value) {                      \
    return kiln_cpu::match_any(mask, kiln_cpu::bits_as<Word>(value));      \
  }                                                                        \
  template <typename Word = kiln_cpu::Word>                                \
  unsigned __match_all_sync(unsigned mask, T value, int* all) {            \
    return kiln_cpu::match_all(mask, kiln_cpu::bits_as<Word>(value), all); \
  }

KILN_CPU_WARP_FUNCTIONS(int)
KILN_CPU_WARP_FUNCTIONS(unsigned)
KILN_CPU_WARP_FUNCTIONS(long)
KILN_CPU_WARP_FUNCTIONS(unsigned long)
KILN_CPU_WARP_FUNCTIONS(long long)
KILN_CPU_WARP_FUNCTIONS(unsigned long long)
KILN_CPU_WARP_FUNCTIONS(float)
KILN_CPU_WARP_FUNCTIONS(double)
#undef KILN_CPU_WARP_FUNCTIONS
#undef KILN_CPU_SHUFFLE

#define KILN_CPU_REDUCE(name, T, combined)                                          \
  template <typename Value = T>                                                     \
  T __reduce_##name##_sync(unsigned mask, T value) {                                \
    return kiln_cpu::reduce<Value>(mask, value, [](T a, T b) { return combined; }); \
  }

KILN_CPU_REDUCE(add, int, a + b)
KILN_CPU_REDUCE(min, int, a < b ? a : b)
KILN_CPU_REDUCE(max, int, a < b ? b : a)
KILN_CPU_REDUCE(add, unsigned, a + b)
KILN_CPU_REDUCE(min, unsigned, a < b ? a : b)
KILN_CPU_REDUCE(max, unsigned, a < b ? b : a)
KILN_CPU_REDUCE(and, unsigned, (a & b))
KILN_CPU_REDUCE(or, unsigned, a | b)
KILN_CPU_REDUCE(xor, unsigned, a ^ b)
#undef KILN_CPU_REDUCE
