// Floating-point intrinsics. The fast ones are as accurate here as the functions they stand for.
#pragma once

KILN_CPU_ROUNDED(float, __cosf, cosf)
KILN_CPU_ROUNDED(float, __exp10f, exp10f)
KILN_CPU_ROUNDED(float, __expf, expf)
KILN_CPU_ROUNDED(float, __log10f, log10f)
KILN_CPU_ROUNDED(float, __log2f, log2f)
KILN_CPU_ROUNDED(float, __logf, logf)
KILN_CPU_ROUNDED(float, __sinf, sinf)
KILN_CPU_ROUNDED(float, __tanf, tanf)
KILN_CPU_ROUNDED(float, __tanhf, tanhf)
KILN_CPU_ROUNDED(float, __frsqrt_rn, rsqrtf)
KILN_CPU_BINARY(float, __powf, powf)
KILN_CPU_BINARY(float, __fdividef, fdividef)
KILN_CPU_LIBRARY void __sincosf(float x, float* sine, float* cosine) { sincosf(x, sine, cosine); }
inline float __saturatef(float x) { return min(max(x, 0.0f), 1.0f); }

#define KILN_CPU_CLASSIFIERS(T, f)                              \
  KILN_CPU_LIBRARY int __isnan##f(T x) { return isnan(x); }     \
  KILN_CPU_LIBRARY int __isinf##f(T x) { return isinf(x); }     \
  KILN_CPU_LIBRARY int __finite##f(T x) { return isfinite(x); } \
  KILN_CPU_LIBRARY int __signbit##f(T x) { return signbit(x); }
KILN_CPU_CLASSIFIERS(float, f)
KILN_CPU_CLASSIFIERS(double, )

#define KILN_CPU_REINTERPRET(To, name, From) \
  inline To name(From x) { return __builtin_bit_cast(To, x); }
KILN_CPU_REINTERPRET(int, __float_as_int, float)
KILN_CPU_REINTERPRET(unsigned, __float_as_uint, float)
KILN_CPU_REINTERPRET(float, __int_as_float, int)
KILN_CPU_REINTERPRET(float, __uint_as_float, unsigned)
KILN_CPU_REINTERPRET(long long, __double_as_longlong, double)
KILN_CPU_REINTERPRET(double, __longlong_as_double, long long)

inline int __double2hiint(double x) { return __double_as_longlong(x) >> 32; }
inline int __double2loint(double x) { return __double_as_longlong(x); }
inline double __hiloint2double(int high, int low) {
  return __longlong_as_double(kiln_cpu::joined(low, high));
}
inline double __int2double_rn(int x) { return x; }
inline double __uint2double_rn(unsigned x) { return x; }

namespace kiln_cpu {

int set_rounding(int) __asm__("fesetround");

// The values of FE_TONEAREST and its fellows: <fenv.h> would bring its macros with it.
#ifdef __aarch64__
enum Rounding { rn = 0, ru = 0x400000, rd = 0x800000, rz = 0xc00000 };
#else
enum Rounding { rn = 0, rd = 0x400, ru = 0x800, rz = 0xc00 };
#endif

enum Operation { convert, add, subtract, multiply, divide, fuse, root };

/// One operation, rounded once. Volatile keeps it from being fused, or moved past the mode's
/// change.
template <typename Result, Rounding mode, Operation operation, typename T>
Result rounded(T x, T y = 0, T z = 0) {
  const volatile T a = x, b = y, c = z;
  volatile Result result;
  if (mode != rn) set_rounding(mode);
  if constexpr (operation == convert) result = static_cast<Result>(a);
  if constexpr (operation == add) result = a + b;
  if constexpr (operation == subtract) result = a - b;
  if constexpr (operation == multiply) result = a * b;
  if constexpr (operation == divide) result = a / b;
  if constexpr (operation == fuse) result = fma(a, b, c);
  if constexpr (operation == root) result = sqrt(a);
  if (mode != rn) set_rounding(rn);
  return result;
}

/// Saturates, as PTX's cvt does. A NaN gives 0 from float to 32 bits, and otherwise the top bit.
template <typename Integer, Rounding mode, typename Real>
Integer to_integer(Real x) {
  constexpr Integer top_bit = 1ull << (8 * sizeof(Integer) - 1);
  constexpr Integer lowest = top_bit < 0 ? top_bit : 0;
  constexpr Integer highest = ~lowest;
  if (x != x) return sizeof(Real) == 4 && sizeof(Integer) == 4 ? 0 : top_bit;
  x = mode == rn ? rint(x) : mode == rz ? trunc(x) : mode == ru ? ceil(x) : floor(x);
  return x <= static_cast<Real>(lowest)    ? lowest
         : x >= static_cast<Real>(highest) ? highest
                                           : static_cast<Integer>(x);
}

}  // namespace kiln_cpu

// The mode is a template parameter, so that only the functions in use are compiled.
#define KILN_CPU_DIRECTED(Result, name, mode, parameters, operation, ...)         \
  template <kiln_cpu::Rounding rounding = kiln_cpu::mode>                         \
  Result name##_##mode parameters {                                               \
    return kiln_cpu::rounded<Result, rounding, kiln_cpu::operation>(__VA_ARGS__); \
  }
#define KILN_CPU_ARITHMETIC(T, prefix, fused, mode)                   \
  KILN_CPU_DIRECTED(T, prefix##add, mode, (T x, T y), add, x, y)      \
  KILN_CPU_DIRECTED(T, prefix##sub, mode, (T x, T y), subtract, x, y) \
  KILN_CPU_DIRECTED(T, prefix##mul, mode, (T x, T y), multiply, x, y) \
  KILN_CPU_DIRECTED(T, prefix##div, mode, (T x, T y), divide, x, y)   \
  KILN_CPU_DIRECTED(T, prefix##rcp, mode, (T x), divide, T{1}, x)     \
  KILN_CPU_DIRECTED(T, prefix##sqrt, mode, (T x), root, x)            \
  KILN_CPU_DIRECTED(T, fused, mode, (T x, T y, T z), fuse, x, y, z)
#define KILN_CPU_TO_INTEGER(Real, Integer, name, mode)    \
  template <kiln_cpu::Rounding rounding = kiln_cpu::mode> \
  Integer __##Real##2##name##_##mode(Real x) {            \
    return kiln_cpu::to_integer<Integer, rounding>(x);    \
  }
#define KILN_CPU_CONVERSIONS(Integer, name, mode)  \
  KILN_CPU_TO_INTEGER(float, Integer, name, mode)  \
  KILN_CPU_TO_INTEGER(double, Integer, name, mode) \
  KILN_CPU_DIRECTED(float, __##name##2float, mode, (Integer x), convert, x)
#define KILN_CPU_ROUNDING_MODE(mode)                                      \
  KILN_CPU_ARITHMETIC(float, __f, __fmaf, mode)                           \
  KILN_CPU_ARITHMETIC(double, __d, __fma, mode)                           \
  KILN_CPU_CONVERSIONS(int, int, mode)                                    \
  KILN_CPU_CONVERSIONS(unsigned, uint, mode)                              \
  KILN_CPU_CONVERSIONS(long long, ll, mode)                               \
  KILN_CPU_CONVERSIONS(unsigned long long, ull, mode)                     \
  KILN_CPU_DIRECTED(float, __double2float, mode, (double x), convert, x)  \
  KILN_CPU_DIRECTED(double, __ll2double, mode, (long long x), convert, x) \
  KILN_CPU_DIRECTED(double, __ull2double, mode, (unsigned long long x), convert, x)

KILN_CPU_ROUNDING_MODE(rn)
KILN_CPU_ROUNDING_MODE(rz)
KILN_CPU_ROUNDING_MODE(ru)
KILN_CPU_ROUNDING_MODE(rd)
