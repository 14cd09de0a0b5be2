// What cuda_fp16.h and cuda_bf16.h have in common. Each includes this once, after defining:
//   KILN_HALF, KILN_PAIR, KILN_RAW   the names of its types
//   KILN_FRACTION_BITS
//   KILN_NAME(before, after)         a function's name, with "half" or "bfloat16" in the middle
//   KILN_TO_PAIR                     the one function whose name has that word twice

#include "half_conversions.cuh"

struct KILN_RAW {
  unsigned short x;
};

struct KILN_HALF {
  KILN_HALF() = default;
  constexpr KILN_HALF(KILN_RAW raw) : __x(raw.x) {}
  KILN_HALF(float value) : KILN_HALF(double{value}) {}
  KILN_HALF(double value) : __x(kiln_cpu::narrow_to_half<KILN_FRACTION_BITS>(value)) {}
  template <typename Integer, typename = decltype(Integer() % 1)>
  KILN_HALF(Integer value) : KILN_HALF(static_cast<double>(value)) {}

  operator KILN_RAW() const { return {__x}; }
  operator float() const { return kiln_cpu::widen_half<KILN_FRACTION_BITS>(__x); }

  // Through these, another class of number can be assigned.
  KILN_HALF& operator=(float value) { return *this = KILN_HALF(value); }
  KILN_HALF& operator=(double value) { return *this = KILN_HALF(value); }
  template <typename Integer, typename = decltype(Integer() % 1)>
  KILN_HALF& operator=(Integer value) {
    return *this = KILN_HALF(value);
  }

  unsigned short __x;
};

struct alignas(4) KILN_PAIR {
  KILN_PAIR() = default;
  constexpr KILN_PAIR(KILN_HALF low, KILN_HALF high) : x(low), y(high) {}

  KILN_HALF x;
  KILN_HALF y;
};

// Conversions.

inline float KILN_NAME(__, 2float)(KILN_HALF value) { return value; }
inline KILN_HALF KILN_NAME(__float2, )(float value) { return value; }
inline KILN_HALF KILN_NAME(__double2, )(double value) { return value; }
inline KILN_HALF KILN_NAME(__float2, _rn)(float value) { return value; }
inline KILN_HALF KILN_NAME(__float2, _rz)(float value) {
  KILN_HALF nearest = value;
  if (__builtin_fabsf(nearest) > __builtin_fabsf(value)) --nearest.__x;
  return nearest;
}
inline KILN_HALF KILN_NAME(__float2, _ru)(float value) {
  KILN_HALF truncated = KILN_NAME(__float2, _rz)(value);
  if (float{truncated} < value) ++truncated.__x;
  return truncated;
}
inline KILN_HALF KILN_NAME(__float2, _rd)(float value) {
  KILN_HALF truncated = KILN_NAME(__float2, _rz)(value);
  if (float{truncated} > value) ++truncated.__x;
  return truncated;
}

#define KILN_INTEGER(Integer, name)                                             \
  inline KILN_HALF KILN_NAME(__##name##2, _rn)(Integer value) { return value; } \
  inline Integer KILN_NAME(__, 2##name##_rn)(KILN_HALF value) {                 \
    return __float2##name##_rn(value);                                          \
  }                                                                             \
  inline Integer KILN_NAME(__, 2##name##_rz)(KILN_HALF value) {                 \
    return __float2##name##_rz(value);                                          \
  }                                                                             \
  inline Integer KILN_NAME(__, 2##name##_ru)(KILN_HALF value) {                 \
    return __float2##name##_ru(value);                                          \
  }                                                                             \
  inline Integer KILN_NAME(__, 2##name##_rd)(KILN_HALF value) { return __float2##name##_rd(value); }
KILN_INTEGER(int, int)
KILN_INTEGER(unsigned, uint)
KILN_INTEGER(long long, ll)
KILN_INTEGER(unsigned long long, ull)
#undef KILN_INTEGER

inline KILN_HALF KILN_NAME(__short2, _rn)(short value) { return value; }
inline KILN_HALF KILN_NAME(__ushort2, _rn)(unsigned short value) { return value; }
inline short KILN_NAME(__, _as_short)(KILN_HALF value) { return value.__x; }
inline unsigned short KILN_NAME(__, _as_ushort)(KILN_HALF value) { return value.__x; }
inline KILN_HALF KILN_NAME(__short_as_, )(short bits) {
  return KILN_RAW{static_cast<unsigned short>(bits)};
}
inline KILN_HALF KILN_NAME(__ushort_as_, )(unsigned short bits) { return KILN_RAW{bits}; }

inline KILN_PAIR KILN_NAME(make_, 2)(KILN_HALF low, KILN_HALF high) { return {low, high}; }
inline KILN_PAIR KILN_NAME(__halves2, 2)(KILN_HALF low, KILN_HALF high) { return {low, high}; }
inline KILN_PAIR KILN_NAME(__floats2, 2_rn)(float low, float high) { return {low, high}; }
inline KILN_PAIR KILN_NAME(__float2, 2_rn)(float both) { return {both, both}; }
inline KILN_PAIR KILN_NAME(__float22, 2_rn)(float2 pair) { return {pair.x, pair.y}; }
inline KILN_PAIR KILN_TO_PAIR(KILN_HALF both) { return {both, both}; }
inline KILN_PAIR KILN_NAME(__low2, 2)(KILN_PAIR pair) { return {pair.x, pair.x}; }
inline KILN_PAIR KILN_NAME(__high2, 2)(KILN_PAIR pair) { return {pair.y, pair.y}; }
inline KILN_PAIR KILN_NAME(__lows2, 2)(KILN_PAIR lhs, KILN_PAIR rhs) { return {lhs.x, rhs.x}; }
inline KILN_PAIR KILN_NAME(__highs2, 2)(KILN_PAIR lhs, KILN_PAIR rhs) { return {lhs.y, rhs.y}; }
inline KILN_PAIR __lowhigh2highlow(KILN_PAIR pair) { return {pair.y, pair.x}; }
inline KILN_HALF KILN_NAME(__low2, )(KILN_PAIR pair) { return pair.x; }
inline KILN_HALF KILN_NAME(__high2, )(KILN_PAIR pair) { return pair.y; }
inline float2 KILN_NAME(__, 22float2)(KILN_PAIR pair) { return {pair.x, pair.y}; }
inline float __low2float(KILN_PAIR pair) { return pair.x; }
inline float __high2float(KILN_PAIR pair) { return pair.y; }

// Arithmetic. A float has enough bits for one operation to round as it would in 16.

#define KILN_BINARY(name, expression)                             \
  inline KILN_HALF __h##name(KILN_HALF first, KILN_HALF second) { \
    const float lhs = first, rhs = second;                        \
    return static_cast<float>(expression);                        \
  }                                                               \
  inline KILN_PAIR __h##name##2(KILN_PAIR lhs, KILN_PAIR rhs) {   \
    return {__h##name(lhs.x, rhs.x), __h##name(lhs.y, rhs.y)};    \
  }
#define KILN_OPERATOR(op, name)                                                                 \
  KILN_BINARY(name, lhs op rhs)                                                                 \
  inline KILN_HALF operator op(KILN_HALF lhs, KILN_HALF rhs) { return __h##name(lhs, rhs); }    \
  inline KILN_PAIR operator op(KILN_PAIR lhs, KILN_PAIR rhs) { return __h##name##2(lhs, rhs); } \
  inline KILN_HALF& operator op##=(KILN_HALF & lhs, KILN_HALF rhs) { return lhs = lhs op rhs; } \
  inline KILN_PAIR& operator op##=(KILN_PAIR & lhs, KILN_PAIR rhs) { return lhs = lhs op rhs; }
KILN_OPERATOR(+, add)
KILN_OPERATOR(-, sub)
KILN_OPERATOR(*, mul)
KILN_OPERATOR(/, div)
KILN_BINARY(min, __builtin_fminf(lhs, rhs))
KILN_BINARY(max, __builtin_fmaxf(lhs, rhs))
#undef KILN_OPERATOR
#undef KILN_BINARY

inline KILN_PAIR __h2div(KILN_PAIR lhs, KILN_PAIR rhs) { return lhs / rhs; }
inline KILN_HALF __hfma(KILN_HALF lhs, KILN_HALF rhs, KILN_HALF addend) {
  return __builtin_fma(float{lhs}, float{rhs}, float{addend});
}
inline KILN_PAIR __hfma2(KILN_PAIR lhs, KILN_PAIR rhs, KILN_PAIR addend) {
  return {__hfma(lhs.x, rhs.x, addend.x), __hfma(lhs.y, rhs.y, addend.y)};
}

#define KILN_COMPARISON(op, name)                                                          \
  inline bool __h##name(KILN_HALF lhs, KILN_HALF rhs) { return float{lhs} op float{rhs}; } \
  inline bool __hb##name##2(KILN_PAIR lhs, KILN_PAIR rhs) {                                \
    return __h##name(lhs.x, rhs.x) && __h##name(lhs.y, rhs.y);                             \
  }                                                                                        \
  inline KILN_PAIR __h##name##2(KILN_PAIR lhs, KILN_PAIR rhs) {                            \
    return {__h##name(lhs.x, rhs.x), __h##name(lhs.y, rhs.y)};                             \
  }
KILN_COMPARISON(==, eq)
KILN_COMPARISON(!=, neu)
KILN_COMPARISON(<, lt)
KILN_COMPARISON(<=, le)
KILN_COMPARISON(>, gt)
KILN_COMPARISON(>=, ge)
#undef KILN_COMPARISON

inline bool __hne(KILN_HALF lhs, KILN_HALF rhs) { return __hlt(lhs, rhs) || __hgt(lhs, rhs); }
inline bool __hisnan(KILN_HALF value) { return __builtin_isnan(float{value}); }
inline int __hisinf(KILN_HALF value) { return __builtin_isinf_sign(float{value}); }

#define KILN_UNARY(name, pair_name, function)                               \
  inline KILN_HALF name(KILN_HALF value) { return function(float{value}); } \
  inline KILN_PAIR pair_name(KILN_PAIR pair) { return {name(pair.x), name(pair.y)}; }
KILN_UNARY(__hneg, __hneg2, -)
KILN_UNARY(operator-, operator-, -)
KILN_UNARY(__habs, __habs2, fabsf)
KILN_UNARY(hrcp, h2rcp, 1 /)
KILN_UNARY(hsqrt, h2sqrt, sqrtf)
KILN_UNARY(hrsqrt, h2rsqrt, rsqrtf)
KILN_UNARY(hexp, h2exp, expf)
KILN_UNARY(hexp2, h2exp2, exp2f)
KILN_UNARY(hexp10, h2exp10, exp10f)
KILN_UNARY(hlog, h2log, logf)
KILN_UNARY(hlog2, h2log2, log2f)
KILN_UNARY(hlog10, h2log10, log10f)
KILN_UNARY(hsin, h2sin, sinf)
KILN_UNARY(hcos, h2cos, cosf)
KILN_UNARY(htanh, h2tanh, tanhf)
KILN_UNARY(hceil, h2ceil, ceilf)
KILN_UNARY(hfloor, h2floor, floorf)
KILN_UNARY(hrint, h2rint, rintf)
KILN_UNARY(htrunc, h2trunc, truncf)
#undef KILN_UNARY

// Between threads.

#define KILN_SHUFFLE(name, Type, Lane)                                                           \
  inline Type name(unsigned mask, Type value, Lane lane, int width = warpSize) {                 \
    return kiln_cpu::bits_as<Type>(name(mask, kiln_cpu::bits_as<unsigned>(value), lane, width)); \
  }
#define KILN_SHUFFLES(Type)                      \
  KILN_SHUFFLE(__shfl_sync, Type, int)           \
  KILN_SHUFFLE(__shfl_up_sync, Type, unsigned)   \
  KILN_SHUFFLE(__shfl_down_sync, Type, unsigned) \
  KILN_SHUFFLE(__shfl_xor_sync, Type, int)
KILN_SHUFFLES(KILN_HALF)
KILN_SHUFFLES(KILN_PAIR)
#undef KILN_SHUFFLES
#undef KILN_SHUFFLE

inline KILN_HALF atomicAdd(KILN_HALF* address, KILN_HALF value) {
  return kiln_cpu::atomic_update(address, [=](KILN_HALF old) { return old + value; });
}
inline KILN_PAIR atomicAdd(KILN_PAIR* address, KILN_PAIR value) {
  return kiln_cpu::atomic_update(address, [=](KILN_PAIR old) { return old + value; });
}

#undef KILN_HALF
#undef KILN_PAIR
#undef KILN_RAW
#undef KILN_FRACTION_BITS
#undef KILN_NAME
#undef KILN_TO_PAIR
