// The functions of CUDA's math library that the C library lacks, in double precision.
#pragma once

namespace kiln_cpu::special {

constexpr double pi = 3.14159265358979323846;
constexpr double sqrt_pi = 1.77245385090551602730;
constexpr long double sqrt_2 = 1.41421356237309504880L;
constexpr double infinity = __builtin_inf();

inline double rsqrt(double x) { return 1 / __builtin_sqrt(x); }
inline double rcbrt(double x) { return 1 / __builtin_cbrt(x); }

// The argument is reduced before it is multiplied, so that the zeros are exact.
inline double sinpi(double x) {
  const double r = __builtin_remainder(x, 2);
  const double a = __builtin_fabs(r);
  if (a == 0 || a == 1) return __builtin_copysign(0, x);
  return __builtin_copysign(__builtin_sin(pi * (a > 0.5 ? 1 - a : a)), r);
}
inline double cospi(double x) {
  return __builtin_sin(pi * (0.5 - __builtin_fabs(__builtin_remainder(x, 2))));
}

inline double erfcx(double x) {
  if (x < 100) return __builtin_expl(static_cast<long double>(x) * x) * __builtin_erfcl(x);
  const double t = 0.5 / x / x;  // The asymptotic series.
  return (1 - t * (1 - 3 * t * (1 - 5 * t * (1 - 7 * t)))) / sqrt_pi / x;
}

/// For |y| <= 0.5, by Newton's method.
inline double central_erfinv(double y) {
  double x = y * sqrt_pi / 2;
  for (int step = 0; step < 5 && y != 0; ++step) {
    x -= (__builtin_erf(x) - y) * sqrt_pi / 2 * __builtin_exp(x * x);
  }
  return x;
}

/// For y <= 0.5, by Newton's method on log(erfc(x)), which is concave and never underflows.
inline double tail_erfcinv(double y) {
  if (y == 0) return infinity;
  const double log_y = __builtin_log(y);
  double x = __builtin_sqrt(-log_y);
  for (int step = 0; step < 7; ++step) {
    const double scaled = erfcx(x);
    x += (__builtin_log(scaled) - x * x - log_y) * scaled * sqrt_pi / 2;
  }
  return x;
}

inline double erfinv(double y) {
  const double a = __builtin_fabs(y);
  return a <= 0.5 ? central_erfinv(y) : __builtin_copysign(tail_erfcinv(1 - a), y);
}
inline double erfcinv(double y) { return y <= 0.5 ? tail_erfcinv(y) : erfinv(1 - y); }
inline double normcdf(double x) { return __builtin_erfcl(-x / sqrt_2) / 2; }
inline double normcdfinv(double p) { return -sqrt_2 * erfcinv(2 * p); }

/// The power series, whose terms never cancel.
inline double bessel_i(int order, double x) {
  long double term = order == 0 ? 1 : x / 2.0L;
  if (!(__builtin_fabs(x) < 720)) return x * x * term * infinity;
  long double sum = term;
  for (int k = 1; __builtin_fabsl(term) > 1e-19L * __builtin_fabsl(sum); ++k) {
    term = term * x * x / (4 * k * (k + order));
    sum += term;
  }
  return sum;
}
inline double cyl_bessel_i0(double x) { return bessel_i(0, x); }
inline double cyl_bessel_i1(double x) { return bessel_i(1, x); }

template <typename T>
double norm(int count, const T* values) {
  double length = 0;
  for (int i = 0; i < count; ++i) length = __builtin_hypot(length, values[i]);
  return length;
}

// The C library has these, but not every compiler has builtins for them.
double exp10(double) __asm__("exp10");
double j0(double) __asm__("j0");
double j1(double) __asm__("j1");
double jn(int, double) __asm__("jn");
double y0(double) __asm__("y0");
double y1(double) __asm__("y1");
double yn(int, double) __asm__("yn");

}  // namespace kiln_cpu::special
