// CUDA's functions of several arguments, for arguments of different types, as in `max(x, 0)`.
//
// Each converts its arguments as <cmath> would. The empty pack at the end makes it the least
// specialised template, so that an overload of the user's own is preferred.
#pragma once

#include <kiln/base.cuh>
#include <kiln/promote.cuh>

namespace kiln {

/// Integers alone are worked on as doubles.
template <typename Common>
double real_of(Common);
float real_of(float);

/// Has no members for equal types, which CUDA's own overloads serve.
template <typename Lhs, typename Rhs, typename Third>
struct MixedTypes {
  typedef decltype(Lhs() + Rhs() + Third()) Common;
  typedef decltype(real_of(Common())) Real;
};
template <typename Same>
struct MixedTypes<Same, Same, Same> {};

template <typename Lhs, typename Rhs, typename Third = Rhs>
using Mixed = MixedTypes<Promoted<Lhs>, Promoted<Rhs>, Promoted<Third>>;

/// A whole exponent keeps its type, for which CUDA has a quicker `pow`.
template <typename Real, typename Exponent>
KILN_DEVICE Real as_exponent(Real, Exponent exponent) {
  return exponent;
}
template <typename Real>
KILN_DEVICE int as_exponent(Real, int exponent) {
  return exponent;
}

}  // namespace kiln

#define KILN_MIXED_OVERLOAD(function, member)                                                     \
  template <typename Lhs, typename Rhs, typename Result = typename kiln::Mixed<Lhs, Rhs>::member, \
            typename... None>                                                                     \
  KILN_DEVICE Result function(Lhs lhs, Rhs rhs, None...) {                                        \
    return function(static_cast<Result>(lhs), static_cast<Result>(rhs));                          \
  }

KILN_MIXED_OVERLOAD(min, Common)
KILN_MIXED_OVERLOAD(max, Common)
KILN_MIXED_OVERLOAD(fmin, Real)
KILN_MIXED_OVERLOAD(fmax, Real)
KILN_MIXED_OVERLOAD(atan2, Real)
KILN_MIXED_OVERLOAD(copysign, Real)
KILN_MIXED_OVERLOAD(fdim, Real)
KILN_MIXED_OVERLOAD(fmod, Real)
KILN_MIXED_OVERLOAD(hypot, Real)
KILN_MIXED_OVERLOAD(nextafter, Real)
KILN_MIXED_OVERLOAD(remainder, Real)

#undef KILN_MIXED_OVERLOAD

template <typename Lhs, typename Rhs, typename Result = typename kiln::Mixed<Lhs, Rhs>::Real,
          typename... None>
KILN_DEVICE Result pow(Lhs lhs, Rhs rhs, None...) {
  return pow(static_cast<Result>(lhs), kiln::as_exponent(Result(), +rhs));
}

template <typename Lhs, typename Rhs, typename Third,
          typename Result = typename kiln::Mixed<Lhs, Rhs, Third>::Real, typename... None>
KILN_DEVICE Result fma(Lhs lhs, Rhs rhs, Third addend, None...) {
  return fma(static_cast<Result>(lhs), static_cast<Result>(rhs), static_cast<Result>(addend));
}
