// The complex type and its arithmetic, in the namespace where CuPy has it. Its functions are found
// by argument-dependent lookup, so names such as `real` and `arg` stay free for the user.
#pragma once

#include <kiln/hypotenuse.cuh>
#include <kiln/promote.cuh>

namespace thrust {

template <typename Part>
struct alignas(2 * sizeof(Part)) complex {
  typedef Part value_type;

  complex() = default;
  KILN_DEVICE constexpr complex(Part re, Part im = 0) : _M_re(re), _M_im(im) {}
  template <typename Other>
  KILN_DEVICE constexpr complex(const complex<Other>& other)
      : _M_re(other._M_re), _M_im(other._M_im) {}

  /// Takes a float16 too, which is two conversions away from a complex number.
  KILN_DEVICE complex& operator=(Part re) { return *this = complex(re); }

  // Reductions in shared memory go through volatile pointers. As templates, these leave the
  // type trivially copyable.
  template <typename Other>
  KILN_DEVICE complex(const volatile complex<Other>& other)
      : _M_re(other._M_re), _M_im(other._M_im) {}
  template <typename = void>
  KILN_DEVICE void operator=(const complex& other) volatile {
    _M_re = other._M_re;
    _M_im = other._M_im;
  }
  template <typename = void>
  KILN_DEVICE void operator=(const volatile complex& other) volatile {
    *this = complex(other);
  }

  KILN_DEVICE constexpr Part real() const { return _M_re; }
  KILN_DEVICE constexpr Part imag() const { return _M_im; }
  KILN_DEVICE Part real() const volatile { return _M_re; }
  KILN_DEVICE Part imag() const volatile { return _M_im; }
  KILN_DEVICE void real(Part re) { _M_re = re; }
  KILN_DEVICE void imag(Part im) { _M_im = im; }
  KILN_DEVICE void real(Part re) volatile { _M_re = re; }
  KILN_DEVICE void imag(Part im) volatile { _M_im = im; }

  template <typename Number>
  KILN_DEVICE complex& operator+=(const Number& rhs) {
    return *this = *this + rhs;
  }
  template <typename Number>
  KILN_DEVICE complex& operator-=(const Number& rhs) {
    return *this = *this - rhs;
  }
  template <typename Number>
  KILN_DEVICE complex& operator*=(const Number& rhs) {
    return *this = *this * rhs;
  }
  template <typename Number>
  KILN_DEVICE complex& operator/=(const Number& rhs) {
    return *this = *this / rhs;
  }

  // PyCUDA's names, which its kernels use directly.
  Part _M_re;
  Part _M_im;
};

template <typename Part>
KILN_DEVICE Part real(const complex<Part>& value) {
  return value.real();
}
template <typename Part>
KILN_DEVICE Part imag(const complex<Part>& value) {
  return value.imag();
}
template <typename Part>
KILN_DEVICE complex<Part> conj(const complex<Part>& value) {
  return {value.real(), -value.imag()};
}
template <typename Part>
KILN_DEVICE Part norm(const complex<Part>& value) {
  return value.real() * value.real() + value.imag() * value.imag();
}
template <typename Part>
KILN_DEVICE Part abs(const complex<Part>& value) {
  return kiln::hypotenuse(value.real(), value.imag());
}
template <typename Part>
KILN_DEVICE Part arg(const complex<Part>& value) {
  return ::atan2(value.imag(), value.real());
}

template <typename Part>
KILN_DEVICE bool isnan(const complex<Part>& value) {
  return ::isnan(value.real()) || ::isnan(value.imag());
}
template <typename Part>
KILN_DEVICE bool isinf(const complex<Part>& value) {
  return ::isinf(value.real()) || ::isinf(value.imag());
}
template <typename Part>
KILN_DEVICE bool isfinite(const complex<Part>& value) {
  return ::isfinite(value.real()) && ::isfinite(value.imag());
}

template <typename Part>
KILN_DEVICE complex<Part> operator+(const complex<Part>& value) {
  return value;
}
template <typename Part>
KILN_DEVICE complex<Part> operator-(const complex<Part>& value) {
  return {-value.real(), -value.imag()};
}

template <typename Part>
KILN_DEVICE complex<Part> operator+(const complex<Part>& lhs, const complex<Part>& rhs) {
  return {lhs.real() + rhs.real(), lhs.imag() + rhs.imag()};
}
template <typename Part>
KILN_DEVICE complex<Part> operator+(const complex<Part>& lhs, const Part& rhs) {
  return {lhs.real() + rhs, lhs.imag()};
}
template <typename Part>
KILN_DEVICE complex<Part> operator+(const Part& lhs, const complex<Part>& rhs) {
  return rhs + lhs;
}

template <typename Part>
KILN_DEVICE complex<Part> operator-(const complex<Part>& lhs, const complex<Part>& rhs) {
  return {lhs.real() - rhs.real(), lhs.imag() - rhs.imag()};
}
template <typename Part>
KILN_DEVICE complex<Part> operator-(const complex<Part>& lhs, const Part& rhs) {
  return {lhs.real() - rhs, lhs.imag()};
}
template <typename Part>
KILN_DEVICE complex<Part> operator-(const Part& lhs, const complex<Part>& rhs) {
  return complex<Part>(lhs) - rhs;
}

template <typename Part>
KILN_DEVICE complex<Part> operator*(const complex<Part>& lhs, const complex<Part>& rhs) {
  return {lhs.real() * rhs.real() - lhs.imag() * rhs.imag(),
          lhs.real() * rhs.imag() + lhs.imag() * rhs.real()};
}
template <typename Part>
KILN_DEVICE complex<Part> operator*(const complex<Part>& lhs, const Part& rhs) {
  return {lhs.real() * rhs, lhs.imag() * rhs};
}
template <typename Part>
KILN_DEVICE complex<Part> operator*(const Part& lhs, const complex<Part>& rhs) {
  return rhs * lhs;
}

template <typename Part>
KILN_DEVICE complex<Part> operator/(const complex<Part>& lhs, const Part& rhs) {
  return {lhs.real() / rhs, lhs.imag() / rhs};
}
/// Smith's method, which squares nothing and so overflows only when the quotient nearly does.
template <typename Part>
KILN_DEVICE complex<Part> operator/(const complex<Part>& lhs, const complex<Part>& rhs) {
  // Both are turned by a right angle, if that makes the divisor's real part the larger.
  const bool turn = ::fabs(rhs.real()) < ::fabs(rhs.imag());
  const complex<Part> top = turn ? complex<Part>(lhs.imag(), -lhs.real()) : lhs;
  const complex<Part> bottom = turn ? complex<Part>(rhs.imag(), -rhs.real()) : rhs;
  if (bottom.real() == 0 && bottom.imag() == 0) return top / Part(0);
  const Part ratio = bottom.imag() / bottom.real();
  return complex<Part>(top.real() + top.imag() * ratio, top.imag() - top.real() * ratio) /
         (bottom.real() + bottom.imag() * ratio);
}
template <typename Part>
KILN_DEVICE complex<Part> operator/(const Part& lhs, const complex<Part>& rhs) {
  return complex<Part>(lhs) / rhs;
}

// Operands of different precisions, or an integer, convert as real ones do: `z * 2.0` is in double.
// These overloads are less specialised than any that a user writes for a complex operand.
namespace kiln_mixed {

template <typename Lhs, typename Rhs>
auto common_part(complex<Lhs>, complex<Rhs>) -> decltype(Lhs() + Rhs());
template <typename Lhs, typename Rhs>
auto common_part(complex<Lhs>, Rhs) -> decltype(Lhs() + kiln::Promoted<Rhs>());
template <typename Lhs, typename Rhs>
auto common_part(Lhs, complex<Rhs>) -> decltype(kiln::Promoted<Lhs>() + Rhs());

/// Ill-formed unless both are numbers, and one is complex.
template <typename Lhs, typename Rhs>
using CommonPart = decltype(common_part(Lhs(), Rhs()));

template <typename Part, typename Other>
KILN_DEVICE complex<Part> convert(const complex<Other>& value) {
  return value;
}
template <typename Part, typename Number, typename = kiln::Promoted<Number>>
KILN_DEVICE Part convert(Number value) {
  return value;
}

}  // namespace kiln_mixed

#define KILN_MIXED_OPERATOR(op)                                                           \
  template <typename Lhs, typename Rhs, typename Part = kiln_mixed::CommonPart<Lhs, Rhs>> \
  KILN_DEVICE complex<Part> operator op(const Lhs & lhs, const Rhs & rhs) {               \
    return kiln_mixed::convert<Part>(lhs) op kiln_mixed::convert<Part>(rhs);              \
  }

KILN_MIXED_OPERATOR(+)
KILN_MIXED_OPERATOR(-)
KILN_MIXED_OPERATOR(*)
KILN_MIXED_OPERATOR(/)

// As in NumPy, the real parts decide, then the imaginary ones, and a NaN anywhere is unordered.
#define KILN_COMPARISON(op)                                                                 \
  template <typename Lhs, typename Rhs, typename Part = kiln_mixed::CommonPart<Lhs, Rhs>>   \
  KILN_DEVICE bool operator op(const Lhs& lhs, const Rhs& rhs) {                            \
    const complex<Part> first(lhs), second(rhs);                                            \
    const bool decided =                                                                    \
        first.real() != second.real() && !::isnan(first.imag()) && !::isnan(second.imag()); \
    return decided ? first.real() op second.real() : first.imag() op second.imag();         \
  }

KILN_COMPARISON(==)
KILN_COMPARISON(!=)
KILN_COMPARISON(<)
KILN_COMPARISON(<=)
KILN_COMPARISON(>)
KILN_COMPARISON(>=)

#undef KILN_MIXED_OPERATOR
#undef KILN_COMPARISON

/// A NaN operand loses.
template <typename Part>
KILN_DEVICE complex<Part> min(const complex<Part>& lhs, const complex<Part>& rhs) {
  return rhs < lhs || isnan(lhs) ? rhs : lhs;
}
template <typename Part>
KILN_DEVICE complex<Part> max(const complex<Part>& lhs, const complex<Part>& rhs) {
  return rhs > lhs || isnan(lhs) ? rhs : lhs;
}

}  // namespace thrust

namespace pycuda {
using thrust::complex;
using namespace thrust;
}  // namespace pycuda
