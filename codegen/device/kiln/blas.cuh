// The terms and accumulators of the level-1 BLAS.
#pragma once

#include <kiln/complex_type.cuh>

namespace kiln::blas {

/// The 16-bit reals are computed on as float.
template <typename Real>
KILN_DEVICE Promoted<Real> widen(const Real& x) {
  return x;
}
template <typename Part>
KILN_DEVICE thrust::complex<Part> widen(const thrust::complex<Part>& z) {
  return z;
}

template <typename Real>
KILN_DEVICE Promoted<Real> conjugate(const Real& x) {
  return x;
}
template <typename Part>
KILN_DEVICE thrust::complex<Part> conjugate(const thrust::complex<Part>& z) {
  return {z.real(), -z.imag()};
}

/// The BLAS's measure of size.
template <typename Real>
KILN_DEVICE Promoted<Real> magnitude(const Real& x) {
  return fabs(widen(x));
}
template <typename Part>
KILN_DEVICE Part magnitude(const thrust::complex<Part>& z) {
  return fabs(z.real()) + fabs(z.imag());
}

/// Squares of doubles, in Blue's three ranges, each scaled so that it neither overflows nor
/// underflows. The scales are powers of two, and so exact.
struct ScaledSquares {
  static constexpr double up = 0x1p537;
  static constexpr double down = 0x1p-538;

  double small = 0;
  double medium = 0;
  double large = 0;

  KILN_DEVICE ScaledSquares operator+(const ScaledSquares& other) const {
    return {small + other.small, medium + other.medium, large + other.large};
  }
};

KILN_DEVICE ScaledSquares square(double x) {
  const bool is_small = fabs(x) < 0x1p-511;
  const bool is_large = fabs(x) > 0x1p486;
  const double scaled = x * (is_small ? ScaledSquares::up : is_large ? ScaledSquares::down : 1);
  const double squared = scaled * scaled;
  return {is_small ? squared : 0, is_small || is_large ? 0 : squared, is_large ? squared : 0};
}

/// A double has the range for the square of any other number.
template <typename Number>
KILN_DEVICE double square(const Number& x) {
  const double wide = widen(x);
  return wide * wide;
}

template <typename Part>
KILN_DEVICE auto square(const thrust::complex<Part>& z) {
  return square(z.real()) + square(z.imag());
}

KILN_DEVICE double root(double squares) { return sqrt(squares); }

/// A range counts only where the one above it is too small to swamp it. A NaN is in `medium`.
KILN_DEVICE double root(const ScaledSquares& squares) {
  constexpr double up = ScaledSquares::up;
  constexpr double down = ScaledSquares::down;
  double sum = squares.medium;
  double scale = 1;
  if (squares.large > 0) {
    sum = squares.large + sum * down * down;
    scale = 1 / down;
  } else if (sum < 0x1p-900) {
    sum = squares.small + sum * up * up;
    scale = 1 / up;
  }
  return sqrt(sum) * scale;
}

/// Magnitudes order as their bits do, and then every NaN ranks alike, just above infinity.
KILN_DEVICE unsigned rank(float size) { return min(__float_as_uint(size), 0x7f800001U); }
KILN_DEVICE unsigned long long rank(double size) {
  return min(static_cast<unsigned long long>(__double_as_longlong(size)), 0x7ff0000000000001ULL);
}

/// The first element of the largest magnitude.
template <typename Element>
struct Largest {
  decltype(rank(magnitude(Element()))) size = 0;
  unsigned long long index = ~0ULL;

  Largest() = default;
  KILN_DEVICE Largest(const Element& x, unsigned long long at)
      : size(rank(magnitude(x))), index(at) {}

  KILN_DEVICE bool beats(const Largest& other) const {
    return (size > other.size) | ((size == other.size) & (index < other.index));
  }
};

}  // namespace kiln::blas
