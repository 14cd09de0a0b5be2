// CUDA's math library. As under NVRTC, a name has a float and a double overload and no other, so
// an integer argument is ambiguous.
#pragma once

// Each shape defines `name`, on the type T, as a call of `function`.
#define KILN_CPU_UNARY(T, name, function) \
  KILN_CPU_LIBRARY auto name(T x) -> decltype(function(x)) { return function(x); }
#define KILN_CPU_ROUNDED(T, name, function) \
  KILN_CPU_LIBRARY T name(T x) { return function(x); }
#define KILN_CPU_BINARY(T, name, function) \
  KILN_CPU_LIBRARY T name(T x, T y) { return function(x, y); }
#define KILN_CPU_TERNARY(T, name, function) \
  KILN_CPU_LIBRARY T name(T x, T y, T z) { return function(x, y, z); }
#define KILN_CPU_SCALE(T, name, function) \
  KILN_CPU_LIBRARY T name(T x, int exponent) { return function(x, exponent); }
#define KILN_CPU_LONG_SCALE(T, name, function) \
  KILN_CPU_LIBRARY T name(T x, long exponent) { return function(x, exponent); }
#define KILN_CPU_ORDERED(T, name, function) \
  KILN_CPU_LIBRARY T name(int order, T x) { return function(order, x); }
#define KILN_CPU_FREXP(T, name, function) \
  KILN_CPU_LIBRARY T name(T x, int* exponent) { return function(x, exponent); }
#define KILN_CPU_MODF(T, name, function) \
  KILN_CPU_LIBRARY T name(T x, T* whole) { return function(x, whole); }
#define KILN_CPU_REMQUO(T, name, function) \
  KILN_CPU_LIBRARY T name(T x, T y, int* quotient) { return function(x, y, quotient); }

// Each source gives a name its three forms: name(double), name(float) and namef(float).
#define KILN_CPU_BUILTIN(shape, name)                                \
  KILN_CPU_##shape(double, name, __builtin_##name) KILN_CPU_##shape( \
      float, name, __builtin_##name##f) KILN_CPU_##shape(float, name##f, __builtin_##name##f)
#define KILN_CPU_SPECIAL(shape, name)                        \
  KILN_CPU_##shape(double, name, kiln_cpu::special::name)    \
      KILN_CPU_##shape(float, name, kiln_cpu::special::name) \
          KILN_CPU_##shape(float, name##f, kiln_cpu::special::name)

KILN_CPU_BUILTIN(UNARY, acos)
KILN_CPU_BUILTIN(UNARY, acosh)
KILN_CPU_BUILTIN(UNARY, asin)
KILN_CPU_BUILTIN(UNARY, asinh)
KILN_CPU_BUILTIN(UNARY, atan)
KILN_CPU_BUILTIN(UNARY, atanh)
KILN_CPU_BUILTIN(UNARY, cbrt)
KILN_CPU_BUILTIN(UNARY, ceil)
KILN_CPU_BUILTIN(UNARY, cos)
KILN_CPU_BUILTIN(UNARY, cosh)
KILN_CPU_BUILTIN(UNARY, erf)
KILN_CPU_BUILTIN(UNARY, erfc)
KILN_CPU_BUILTIN(UNARY, exp)
KILN_CPU_BUILTIN(UNARY, exp2)
KILN_CPU_BUILTIN(UNARY, expm1)
KILN_CPU_BUILTIN(UNARY, fabs)
KILN_CPU_BUILTIN(UNARY, floor)
KILN_CPU_BUILTIN(UNARY, ilogb)
KILN_CPU_BUILTIN(UNARY, lgamma)
KILN_CPU_BUILTIN(UNARY, llrint)
KILN_CPU_BUILTIN(UNARY, llround)
KILN_CPU_BUILTIN(UNARY, log)
KILN_CPU_BUILTIN(UNARY, log10)
KILN_CPU_BUILTIN(UNARY, log1p)
KILN_CPU_BUILTIN(UNARY, log2)
KILN_CPU_BUILTIN(UNARY, logb)
KILN_CPU_BUILTIN(UNARY, lrint)
KILN_CPU_BUILTIN(UNARY, lround)
KILN_CPU_BUILTIN(UNARY, nearbyint)
KILN_CPU_BUILTIN(UNARY, rint)
KILN_CPU_BUILTIN(UNARY, round)
KILN_CPU_BUILTIN(UNARY, sin)
KILN_CPU_BUILTIN(UNARY, sinh)
KILN_CPU_BUILTIN(UNARY, sqrt)
KILN_CPU_BUILTIN(UNARY, tan)
KILN_CPU_BUILTIN(UNARY, tanh)
KILN_CPU_BUILTIN(UNARY, tgamma)
KILN_CPU_BUILTIN(UNARY, trunc)
KILN_CPU_BUILTIN(BINARY, atan2)
KILN_CPU_BUILTIN(BINARY, copysign)
KILN_CPU_BUILTIN(BINARY, fdim)
KILN_CPU_BUILTIN(BINARY, fmax)
KILN_CPU_BUILTIN(BINARY, fmin)
KILN_CPU_BUILTIN(BINARY, fmod)
KILN_CPU_BUILTIN(BINARY, hypot)
KILN_CPU_BUILTIN(BINARY, nextafter)
KILN_CPU_BUILTIN(BINARY, pow)
KILN_CPU_BUILTIN(BINARY, remainder)
KILN_CPU_BUILTIN(TERNARY, fma)
KILN_CPU_BUILTIN(SCALE, ldexp)
KILN_CPU_BUILTIN(SCALE, scalbn)
KILN_CPU_BUILTIN(LONG_SCALE, scalbln)
KILN_CPU_BUILTIN(FREXP, frexp)
KILN_CPU_BUILTIN(MODF, modf)
KILN_CPU_BUILTIN(REMQUO, remquo)
KILN_CPU_SPECIAL(ROUNDED, cospi)
KILN_CPU_SPECIAL(ROUNDED, cyl_bessel_i0)
KILN_CPU_SPECIAL(ROUNDED, cyl_bessel_i1)
KILN_CPU_SPECIAL(ROUNDED, erfcinv)
KILN_CPU_SPECIAL(ROUNDED, erfcx)
KILN_CPU_SPECIAL(ROUNDED, erfinv)
KILN_CPU_SPECIAL(ROUNDED, exp10)
KILN_CPU_SPECIAL(ROUNDED, j0)
KILN_CPU_SPECIAL(ROUNDED, j1)
KILN_CPU_SPECIAL(ROUNDED, normcdf)
KILN_CPU_SPECIAL(ROUNDED, normcdfinv)
KILN_CPU_SPECIAL(ROUNDED, rcbrt)
KILN_CPU_SPECIAL(ROUNDED, rsqrt)
KILN_CPU_SPECIAL(ROUNDED, sinpi)
KILN_CPU_SPECIAL(ROUNDED, y0)
KILN_CPU_SPECIAL(ROUNDED, y1)
KILN_CPU_SPECIAL(ORDERED, jn)
KILN_CPU_SPECIAL(ORDERED, yn)

#define KILN_CPU_REAL(T)                                                           \
  KILN_CPU_LIBRARY T abs(T x) { return fabs(x); }                                  \
  KILN_CPU_LIBRARY T pow(T x, int exponent) { return __builtin_pow(x, exponent); } \
  inline T min(T a, T b) { return a < b || b != b ? a : b; }                       \
  inline T max(T a, T b) { return a > b || b != b ? a : b; }
KILN_CPU_REAL(float)
KILN_CPU_REAL(double)

#define KILN_CPU_MIXED(A, B)                                        \
  inline double min(A a, B b) { return min(double{a}, double{b}); } \
  inline double max(A a, B b) { return max(double{a}, double{b}); } \
  KILN_CPU_LIBRARY double copysign(A a, B b) { return __builtin_copysign(a, b); }
KILN_CPU_MIXED(float, double)
KILN_CPU_MIXED(double, float)

#define KILN_CPU_CLASSIFY(T)                                           \
  KILN_CPU_LIBRARY int isnan(T x) { return __builtin_isnan(x); }       \
  KILN_CPU_LIBRARY int isinf(T x) { return __builtin_isinf(x) != 0; }  \
  KILN_CPU_LIBRARY int isfinite(T x) { return __builtin_isfinite(x); } \
  KILN_CPU_LIBRARY int signbit(T x) { return __builtin_signbit(x) != 0; }
KILN_CPU_CLASSIFY(float)
KILN_CPU_CLASSIFY(double)
KILN_CPU_CLASSIFY(long double)

#define KILN_CPU_SINE_AND_COSINE(T, suffix)                         \
  KILN_CPU_LIBRARY void sincos##suffix(T x, T* sine, T* cosine) {   \
    *sine = sin(x);                                                 \
    *cosine = cos(x);                                               \
  }                                                                 \
  KILN_CPU_LIBRARY void sincospi##suffix(T x, T* sine, T* cosine) { \
    *sine = sinpi(x);                                               \
    *cosine = cospi(x);                                             \
  }
KILN_CPU_SINE_AND_COSINE(double, )
KILN_CPU_SINE_AND_COSINE(float, )
KILN_CPU_SINE_AND_COSINE(float, f)

// CUDA does not overload these.
#define KILN_CPU_SUFFIXED(T, f)                                                             \
  KILN_CPU_LIBRARY T nan##f(const char*) { return __builtin_nan##f(""); }                   \
  inline T fdivide##f(T x, T y) { return x / y; }                                           \
  inline T norm##f(int count, const T* x) { return kiln_cpu::special::norm(count, x); }     \
  inline T norm3d##f(T x, T y, T z) { return __builtin_hypot(__builtin_hypot(x, y), z); }   \
  inline T norm4d##f(T x, T y, T z, T w) { return __builtin_hypot(norm3d##f(x, y, z), w); } \
  inline T rhypot##f(T x, T y) { return 1 / __builtin_hypot(x, y); }                        \
  inline T rnorm##f(int count, const T* x) { return 1 / norm##f(count, x); }                \
  inline T rnorm3d##f(T x, T y, T z) { return 1 / norm3d##f(x, y, z); }                     \
  inline T rnorm4d##f(T x, T y, T z, T w) { return 1 / norm4d##f(x, y, z, w); }
KILN_CPU_SUFFIXED(double, )
KILN_CPU_SUFFIXED(float, f)
