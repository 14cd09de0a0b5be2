// The functions whose result is again a float16 or a bfloat16. All others take them as floats.
#pragma once

#include <kiln/half.cuh>

namespace kiln_half {

template <typename Format>
KILN_DEVICE Half<Format> fmin(Half<Format> lhs, Half<Format> rhs) {
  return ::fminf(lhs, rhs);
}
template <typename Format>
KILN_DEVICE Half<Format> fmax(Half<Format> lhs, Half<Format> rhs) {
  return ::fmaxf(lhs, rhs);
}
template <typename Format>
KILN_DEVICE Half<Format> min(Half<Format> lhs, Half<Format> rhs) {
  return ::fminf(lhs, rhs);
}
template <typename Format>
KILN_DEVICE Half<Format> max(Half<Format> lhs, Half<Format> rhs) {
  return ::fmaxf(lhs, rhs);
}

template <typename Format>
KILN_DEVICE int iszero(Half<Format> value) {
  return value.iszero();
}

template <typename Format>
KILN_DEVICE Half<Format> copysign(Half<Format> magnitude, Half<Format> sign) {
  return Half<Format>::from_bits((magnitude.to_bits() & 0x7fff) | (sign.to_bits() & 0x8000));
}

template <typename Format>
KILN_DEVICE Half<Format> nextafter(Half<Format> from, Half<Format> toward) {
  if (from.isnan()) return from;
  if (toward.isnan() || from == toward) return toward;
  if (from.iszero()) return Half<Format>::from_bits((toward.to_bits() & 0x8000) | 1);
  const bool grows = (from < toward) != static_cast<bool>(from.signbit());
  return Half<Format>::from_bits(from.to_bits() + (grows ? 1 : -1));
}

}  // namespace kiln_half
