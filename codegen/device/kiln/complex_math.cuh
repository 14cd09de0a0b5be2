// Elementary functions of a complex number, with C's branch cuts, infinities and NaNs. The formulas
// for the square root, tanh and the inverse functions are those of Kahan's "Branch Cuts for Complex
// Elementary Functions".
#pragma once

#include <kiln/complex_type.cuh>

namespace thrust {
namespace kiln_complex {

constexpr double ln_2 = 0.6931471805599453;
constexpr double right_angle = 1.5707963267948966;

template <typename Part>
KILN_DEVICE complex<Part> times_i(const complex<Part>& value) {
  return {-value.imag(), value.real()};
}
template <typename Part>
KILN_DEVICE complex<Part> over_i(const complex<Part>& value) {
  return {value.imag(), -value.real()};
}

template <typename Part>
KILN_DEVICE Part not_a_number() {
  return __uint_as_float(0x7fc00000);
}

/// factor * cosh(x), or factor * sinh(x) if `is_odd`. It overflows only if the result does, and a
/// zero factor outweighs anything.
template <bool is_odd, typename Part>
KILN_DEVICE Part grown(Part factor, Part x) {
  const Part turned = is_odd ? factor * ::copysign(Part(1), x) : factor;
  if (factor == 0) return turned;
  if (::fabs(x) < 64) return factor * (is_odd ? ::sinh(x) : ::cosh(x));
  const Part root = ::exp(::fabs(x) / 2);
  return turned * (root / 2) * root;
}

/// Beyond this, the square of a float could overflow and 1 is lost beside a double.
template <typename Part>
KILN_DEVICE bool is_huge(const complex<Part>& value) {
  return ::fmax(::fabs(value.real()), ::fabs(value.imag())) > Part(1e18);
}

/// 1 - value, keeping the sign of a zero imaginary part, which picks the side of a cut.
template <typename Part>
KILN_DEVICE complex<Part> one_minus(const complex<Part>& value) {
  return {1 - value.real(), -value.imag()};
}

/// Which way an infinite value points. Of any other, the parts that are known.
template <typename Part>
KILN_DEVICE complex<Part> bearing(const complex<Part>& value) {
  const auto of = [&](Part part) {
    if (isinf(value)) return ::isinf(part) ? ::copysign(Part(1), part) : 0;
    return ::isnan(part) ? 0 : part;
  };
  return {of(value.real()), of(value.imag())};
}

/// C's product, which is infinite if a factor is, even where NaNs would swallow both parts.
template <typename Part>
KILN_DEVICE complex<Part> times(const complex<Part>& lhs, const complex<Part>& rhs) {
  const complex<Part> product = lhs * rhs;
  if (!::isnan(product.real()) || !::isnan(product.imag())) return product;
  const complex<Part> way = bearing(lhs) * bearing(rhs);
  return isinf(lhs) || isinf(rhs) || isinf(way) ? way * Part(__uint_as_float(0x7f800000)) : product;
}

}  // namespace kiln_complex

template <typename Part>
KILN_DEVICE complex<Part> polar(const Part& magnitude, const Part& angle = 0) {
  Part sine, cosine;
  ::sincos(angle, &sine, &cosine);
  return {magnitude * cosine, magnitude * sine};
}
template <typename Lhs, typename Rhs,
          typename Part = decltype(kiln::Promoted<Lhs>() + kiln::Promoted<Rhs>() + 0.0f)>
KILN_DEVICE complex<Part> polar(const Lhs& magnitude, const Rhs& angle) {
  return polar(static_cast<Part>(magnitude), static_cast<Part>(angle));
}

template <typename Part>
KILN_DEVICE complex<Part> rint(const complex<Part>& value) {
  return {::rint(value.real()), ::rint(value.imag())};
}

template <typename Part>
KILN_DEVICE complex<Part> proj(const complex<Part>& value) {
  if (!isinf(value)) return value;
  return {abs(value), ::copysign(Part(0), value.imag())};
}

template <typename Part>
__device__ complex<Part> sqrt(const complex<Part>& value) {
  const Part re = value.real(), im = value.imag();
  if (::isinf(im)) return {::fabs(im), im};
  if (re == 0 && im == 0) return {0, im};
  // Scaling by an even power of two keeps the sum below clear of overflow and underflow.
  const bool is_large = ::fmax(::fabs(re), ::fabs(im)) > 1;
  const Part scale = is_large ? Part(0x1p-2) : Part(0x1p+60);
  const Part unscale = is_large ? Part(0x1p+1) : Part(0x1p-30);
  const Part larger = unscale * ::sqrt((::fabs(re * scale) + abs(value * scale)) / 2);
  const Part smaller = ::fabs(im) / (2 * larger);
  if (re < 0) return {smaller, ::copysign(larger, im)};
  return {larger, ::copysign(smaller, im)};
}

template <typename Part>
KILN_DEVICE complex<Part> rsqrt(const complex<Part>& value) {
  return Part(1) / sqrt(value);
}

template <typename Part>
__device__ complex<Part> exp(const complex<Part>& value) {
  // The modulus may overflow where neither part does, so a large one is applied in halves.
  const bool in_halves = value.real() > 64;
  const Part growth = ::exp(in_halves ? value.real() / 2 : value.real());
  if (value.imag() == 0) return {in_halves ? growth * growth : growth, value.imag()};
  if (::isinf(value.real()) && !::isfinite(value.imag())) {
    return {growth,
            growth == 0 ? ::copysign(growth, value.imag()) : kiln_complex::not_a_number<Part>()};
  }
  const complex<Part> result = polar(growth, value.imag());
  return in_halves ? result * growth : result;
}

template <typename Part>
__device__ complex<Part> expm1(const complex<Part>& value) {
  if (!(::fabs(value.real()) < 1)) return exp(value) - Part(1);
  const Part half_sine = ::sin(value.imag() / 2);
  return {::expm1(value.real()) * ::cos(value.imag()) - 2 * half_sine * half_sine,
          ::exp(value.real()) * ::sin(value.imag())};
}

template <typename Part>
__device__ complex<Part> log(const complex<Part>& value) {
  const Part larger = ::fmax(::fabs(value.real()), ::fabs(value.imag()));
  if (larger > Part(0.5) && larger < 2 && !isnan(value)) {  // Here log(abs) would lose its digits.
    const Part smaller = ::fmin(::fabs(value.real()), ::fabs(value.imag()));
    return {::log1p((larger - 1) * (larger + 1) + smaller * smaller) / 2, arg(value)};
  }
  // The modulus may overflow, or be subnormal and have few digits.
  const int shift = larger > 1 ? -1 : larger < Part(1e-30) ? 60 : 0;
  const Part modulus = abs(value * ::ldexp(Part(1), shift));
  return {::log(modulus) - shift * Part(kiln_complex::ln_2), arg(value)};
}

template <typename Part>
__device__ complex<Part> log1p(const complex<Part>& value) {
  const Part re = value.real(), im = value.imag();
  if (!(norm(value) < Part(0.25))) return log(value + Part(1));
  return {::log1p(re * (2 + re) + im * im) / 2, ::atan2(im, 1 + re)};
}

template <typename Part>
KILN_DEVICE complex<Part> log2(const complex<Part>& value) {
  return log(value) * Part(1.4426950408889634);
}
template <typename Part>
KILN_DEVICE complex<Part> log10(const complex<Part>& value) {
  return log(value) * Part(0.4342944819032518);
}

template <typename Lhs, typename Rhs, typename Part = kiln_mixed::CommonPart<Lhs, Rhs>>
__device__ complex<Part> pow(const Lhs& lhs, const Rhs& rhs) {
  complex<Part> base(lhs);
  const complex<Part> exponent(rhs);
  if (exponent == 0) return 1;
  if (base == 0) {
    const Part part = exponent.real() > 0 ? 0 : kiln_complex::not_a_number<Part>();
    return {part, part};
  }
  // A product with 1 would turn an infinity's other part into NaN.
  if (exponent == 1) return base;
  if (exponent == 2) return base * base;
  if (exponent == 3) return base * (base * base);
  const Part steps = ::fabs(exponent.real());
  if (exponent.imag() == 0 && steps < 100 && steps == ::rint(steps)) {  // Exact, where it can be.
    complex<Part> result = 1;
    for (int left = static_cast<int>(steps); left != 0; left /= 2, base *= base) {
      if (left % 2) result *= base;
    }
    return exponent.real() < 0 ? Part(1) / result : result;
  }
  const complex<Part> power = kiln_complex::times(log(base), exponent);
  // A new NaN's sign, which a zero result takes, depends on the device. NumPy's is negative.
  const Part angle = ::isnan(power.imag()) ? ::copysign(power.imag(), Part(-1)) : power.imag();
  return exp(complex<Part>(power.real(), angle));
}

template <typename Part>
__device__ complex<Part> sinh(const complex<Part>& value) {
  const Part re = value.real();
  const complex<Part> turn = polar(Part(1), value.imag());
  if (isnan(turn) && (re == 0 || ::isinf(re))) return {re, turn.imag()};
  return {kiln_complex::grown<true>(turn.real(), re), kiln_complex::grown<false>(turn.imag(), re)};
}
template <typename Part>
__device__ complex<Part> cosh(const complex<Part>& value) {
  const Part re = value.real();
  const complex<Part> turn = polar(Part(1), value.imag());
  if (isnan(turn) && re == 0) return {turn.real(), 0};
  if (isnan(turn) && ::isinf(re)) return {::fabs(re), turn.imag()};
  return {kiln_complex::grown<false>(turn.real(), re), kiln_complex::grown<true>(turn.imag(), re)};
}
template <typename Part>
__device__ complex<Part> tanh(const complex<Part>& value) {
  const Part re = value.real(), im = value.imag();
  if (im == 0) return {::tanh(re), im};
  if (!::isfinite(im)) {
    const Part unknown = kiln_complex::not_a_number<Part>();
    if (::isinf(re)) return {::copysign(Part(1), re), ::copysign(Part(0), im)};
    return {re == 0 ? re : unknown, unknown};
  }
  if (::fabs(re) > 20) {
    return {::copysign(Part(1), re), 4 * ::sin(im) * ::cos(im) * ::exp(-2 * ::fabs(re))};
  }
  const Part tangent = ::tan(im), secant_squared = 1 + tangent * tangent, growth = ::sinh(re);
  return complex<Part>(secant_squared * ::sqrt(1 + growth * growth) * growth, tangent) /
         (1 + secant_squared * growth * growth);
}

template <typename Part>
__device__ complex<Part> acosh(const complex<Part>& value) {
  if (kiln_complex::is_huge(value)) return log(value) + Part(kiln_complex::ln_2);
  if (value.real() == 0 && ::isnan(value.imag()))
    return {value.imag(), Part(kiln_complex::right_angle)};
  const complex<Part> below = sqrt(value - Part(1)), above = sqrt(value + Part(1));
  return {::asinh(below.real() * above.real() + below.imag() * above.imag()),
          2 * ::atan2(below.imag(), above.real())};
}
template <typename Part>
__device__ complex<Part> acos(const complex<Part>& value) {
  const complex<Part> turned = acosh(value);
  return {::fabs(turned.imag()), -::copysign(turned.real(), value.imag())};
}
template <typename Part>
__device__ complex<Part> asin(const complex<Part>& value) {
  if (kiln_complex::is_huge(value)) {
    return {::atan2(value.real(), ::fabs(value.imag())), -acos(value).imag()};
  }
  if (value.real() == 0 && ::isnan(value.imag())) return value;
  const complex<Part> below = sqrt(kiln_complex::one_minus(value)), above = sqrt(value + Part(1));
  return {::atan2(value.real(), below.real() * above.real() - below.imag() * above.imag()),
          ::asinh(below.real() * above.imag() - below.imag() * above.real())};
}
template <typename Part>
__device__ complex<Part> atanh(const complex<Part>& value) {
  const Part re = ::fabs(value.real()), im = value.imag();
  if (::isnan(re) && !::isinf(im)) return {re, re};
  if (::isnan(im)) return {re == 0 || ::isinf(re) ? ::copysign(Part(0), value.real()) : im, im};
  if (kiln_complex::is_huge(value)) {
    return {::copysign(isinf(value) ? Part(0) : (Part(1) / value).real(), value.real()),
            ::copysign(Part(kiln_complex::right_angle), im)};
  }
  // Beside the pole, the square of the distance to it would underflow.
  const Part distance = ::hypot(1 - re, im);
  const Part growth = distance < Part(1e-15) ? (Part(kiln_complex::ln_2) - ::log(distance)) / 2
                                             : ::log1p(4 * re / (distance * distance)) / 4;
  return {::copysign(growth, value.real()), ::atan2(2 * im, (1 - re) * (1 + re) - im * im) / 2};
}

template <typename Part>
KILN_DEVICE complex<Part> sin(const complex<Part>& value) {
  return kiln_complex::over_i(sinh(kiln_complex::times_i(value)));
}
template <typename Part>
KILN_DEVICE complex<Part> cos(const complex<Part>& value) {
  return cosh(kiln_complex::times_i(value));
}
template <typename Part>
KILN_DEVICE complex<Part> tan(const complex<Part>& value) {
  return kiln_complex::over_i(tanh(kiln_complex::times_i(value)));
}
template <typename Part>
KILN_DEVICE complex<Part> asinh(const complex<Part>& value) {
  return kiln_complex::over_i(asin(kiln_complex::times_i(value)));
}
template <typename Part>
KILN_DEVICE complex<Part> atan(const complex<Part>& value) {
  // With the parts swapped rather than turned, since a GPU drops the sign of a NaN that it negates.
  const complex<Part> swapped = atanh(complex<Part>(value.imag(), value.real()));
  return {swapped.imag(), swapped.real()};
}

}  // namespace thrust

// For calls that are qualified, or that have no complex argument to find them by.
using thrust::acos, thrust::acosh, thrust::asin, thrust::asinh, thrust::atan, thrust::atanh;
using thrust::cos, thrust::cosh, thrust::sin, thrust::sinh, thrust::tan, thrust::tanh;
using thrust::exp, thrust::expm1, thrust::log, thrust::log10, thrust::log1p, thrust::log2;
using thrust::pow, thrust::sqrt;

// CuPy leaves this name to the user, whose own `::polar` a using-directive does not disturb.
namespace kiln_polar {
using thrust::polar;
}
using namespace kiln_polar;
