// The parts of NumPy's functions that take more than a line of C. See engine/fusion/builtins.cpp.
#pragma once

#include <kiln/hypotenuse.cuh>

namespace kiln_np {

template <typename T, typename = void>
constexpr bool is_complex = false;
template <typename T>
constexpr bool is_complex<T, decltype(void(T().imag()))> = true;

template <typename T>
constexpr bool is_integer = !__is_class(T);
template <>
constexpr inline bool is_integer<float> = false;
template <>
constexpr inline bool is_integer<double> = false;

template <typename T>
KILN_DEVICE constexpr bool is_negative(T value) {
  if constexpr (T(-1) < T(0)) return value < 0;
  return false;
}

/// An integer in a type whose arithmetic wraps around. Anything else stays.
template <typename T>
KILN_DEVICE auto wrapping(T value) {
  if constexpr (!is_integer<T>) {
    return value;
  } else if constexpr (sizeof(T) == 8) {
    return static_cast<unsigned long long>(value);
  } else {
    return static_cast<unsigned>(value);
  }
}

template <typename To, typename From>
KILN_DEVICE To cast(From value) {
  if constexpr (is_complex<From> && !is_complex<To>) {
    if constexpr (is_integer<To>) {
      if constexpr (To(2) == To(1)) return value.real() != 0 || value.imag() != 0;
    }
    return cast<To>(value.real());
  } else if constexpr (is_integer<To> && !is_integer<From>) {
    // A GPU saturates where a CPU wraps, so the way leads through a type that holds the value.
    if constexpr (To(2) == To(1)) {
      return value != 0;
    } else if constexpr (sizeof(To) < 4) {
      return static_cast<To>(static_cast<int>(value));
    } else if constexpr (To(-1) > To(0)) {
      if (sizeof(To) == 4 || value < 0) return static_cast<To>(static_cast<long long>(value));
    }
  }
  if constexpr (is_complex<To> || !is_complex<From>) return static_cast<To>(value);
}

/// A NaN wins.
template <typename T>
KILN_DEVICE T maximum(T a, T b) {
  return a >= b || a != a ? a : b;
}
template <typename T>
KILN_DEVICE T minimum(T a, T b) {
  return a <= b || a != a ? a : b;
}

#if !defined(KILN_CPU) && __CUDA_ARCH__ >= 800
KILN_DEVICE float maximum(float a, float b) {
  asm("max.NaN.f32 %0, %0, %1;" : "+f"(a) : "f"(b));
  return a;
}
KILN_DEVICE float minimum(float a, float b) {
  asm("min.NaN.f32 %0, %0, %1;" : "+f"(a) : "f"(b));
  return a;
}
#endif

/// The quotient of two float16 values, near enough to round to the same float16 as the true one.
/// The reciprocal is split in two parts of one sign, which keeps zeros and infinities right, and a
/// row that shares its divisor works them out only once.
KILN_DEVICE float divide_float16(float a, float b) {
  const float reciprocal = 1 / b;
  const float high = reciprocal * (1 - 0x1p-20f);
  const float low = reciprocal * fmaxf(fmaf(-b, high, 1), 0x1p-21f);
  return fmaf(a, high, a * low);
}

/// The hardware's estimate errs by under a hundredth of a float16's last place.
KILN_DEVICE float exp_float16(float x) {
#ifdef KILN_CPU
  return expf(x);
#else
  asm("ex2.approx.ftz.f32 %0, %1;" : "=f"(x) : "f"(x * 1.44269504f));
  return x;
#endif
}

template <typename T>
struct Division {
  T quotient, remainder;
};

/// Python's `divmod`. An integer over zero gives zeros.
template <typename T>
KILN_DEVICE auto divmod(T dividend, T divisor) {
  if constexpr (is_integer<T>) {
    if (divisor == 0) return Division<T>{0, 0};
    // The lowest integer over -1 overflows, which traps on a CPU.
    if (is_negative(divisor) && divisor == T(-1)) return Division<T>{T(0 - wrapping(dividend)), 0};
    const T quotient = dividend / divisor;
    const T rest = dividend - quotient * divisor;
    if (rest == 0 || is_negative(rest) == is_negative(divisor)) return Division<T>{quotient, rest};
    return Division<T>{T(quotient - 1), T(rest + divisor)};
  } else {
    using Real = decltype(+dividend);
    const Real a = dividend, b = divisor;
    Real rest = fmod(a, b);
    if (b == 0) return Division<Real>{a / b, rest};
    Real exact = (a - rest) / b;
    if (rest == 0) {
      rest = copysign(Real(0), b);
    } else if ((b < 0) != (rest < 0)) {
      rest += b;
      exact -= 1;
    }
    if (exact == 0) return Division<Real>{copysign(Real(0), a / b), rest};
    const Real below = floor(exact);
    return Division<Real>{exact - below > Real(0.5) ? below + 1 : below, rest};
  }
}

/// A negative exponent gives the whole part of the true result.
template <typename T>
KILN_DEVICE T integer_power(T base, T exponent) {
  if (is_negative(exponent) && base != 1 && base != T(-1)) return 0;
  auto result = wrapping(T(1));
  auto factor = wrapping(base);
  for (auto left = wrapping(exponent); left != 0; left /= 2, factor *= factor) {
    if (left % 2) result *= factor;
  }
  return result;
}

/// Negative, zero or positive, even for an int64 and a uint64, which C would compare as unsigned.
template <typename A, typename B>
KILN_DEVICE int order(A a, B b) {
  if (is_negative(a) != is_negative(b)) return is_negative(a) ? -1 : 1;
  return wrapping(a) < wrapping(b) ? -1 : wrapping(a) != wrapping(b);
}

KILN_DEVICE int nearest_int(long long value) {
  return value == int(value) ? int(value) : int(value >> 63) ^ 0x7fffffff;
}

template <typename Real>
KILN_DEVICE Real log_add_exp(Real a, Real b) {
  if (a == b) return a + Real(0.693147180559945309);  // Infinities too.
  return (a > b ? a : b) + log1p(exp(-fabs(a - b)));
}

/// The point of the unit circle that lies towards `z`.
template <typename Complex>
KILN_DEVICE Complex direction(Complex z) {
  const auto re = z.real(), im = z.imag(), length = hypot(re, im);
  if (isinf(re) != isinf(im)) {
    return isinf(re) ? Complex(re > 0 ? 1 : -1, 0) : Complex(0, im > 0 ? 1 : -1);
  }
  if (length == 0) return Complex(0, 0);
  // The length of a finite number may overflow.
  return isinf(length) ? z / 2 / hypot(re / 2, im / 2) : z / length;
}

/// Unlike in `1 / z`, a zero imaginary part changes its sign, and so its side of a branch cut.
template <typename Complex>
KILN_DEVICE Complex reciprocal(Complex z) {
  const auto re = z.real(), im = z.imag();
  if (re == 0 && im == 0) return 1 / z;
  if (fabs(im) <= fabs(re)) return Complex(1, -im / re) / (re + im * (im / re));
  return Complex(re / im, -1) / (re * (re / im) + im);
}

}  // namespace kiln_np
