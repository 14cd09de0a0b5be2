// The running values of the built-in reductions. Each starts as the identity, or is made from one
// term; `+` combines two.
#pragma once

#include <kiln/numpy_math.cuh>

namespace kiln_np {

/// The greatest value of a type if `sign` is 1, and the least if it is -1.
template <typename T, int sign>
KILN_DEVICE T extreme() {
  [[maybe_unused]] const float infinity = __uint_as_float(sign > 0 ? 0x7f800000 : 0xff800000);
  if constexpr (is_complex<T>) {
    return T(infinity, infinity);
  } else if constexpr (!is_integer<T>) {
    return infinity;
  } else if constexpr (is_negative(T(-1))) {
    constexpr T greatest = ~0ull >> (65 - 8 * sizeof(T));
    return sign > 0 ? greatest : -greatest - 1;
  } else {
    return sign > 0 ? T(-1) : T(0);
  }
}

#define KILN_ACCUMULATOR(Name, identity, combined)                         \
  template <typename T>                                                    \
  struct Name {                                                            \
    T value = identity;                                                    \
    KILN_DEVICE Name operator+(Name other) const { return {T(combined)}; } \
    KILN_DEVICE T result() const { return value; }                         \
  };

KILN_ACCUMULATOR(Sum, T(0), value + other.value)
KILN_ACCUMULATOR(Product, T(1), wrapping(value) * wrapping(other.value))
KILN_ACCUMULATOR(Minimum, (extreme<T, 1>()), minimum(value, other.value))
KILN_ACCUMULATOR(Maximum, (extreme<T, -1>()), maximum(value, other.value))
KILN_ACCUMULATOR(Any, false, value | other.value)
KILN_ACCUMULATOR(All, true, value& other.value)

#undef KILN_ACCUMULATOR

/// The position of the first NaN, or else of the first extreme in the direction of `sign`.
template <typename T, int sign>
struct Position {
  T value = extreme<T, -sign>();
  long long position = ~0ull >> 1;

  KILN_DEVICE Position operator+(Position other) const {
    const bool beaten = sign > 0 ? other.value > value : other.value < value;
    const bool is_nan = value != value, other_is_nan = other.value != other.value;
    const bool tied = (value == other.value) | (is_nan & other_is_nan);
    const bool loses = tied ? other.position < position : beaten | other_is_nan;
    return {loses ? other.value : value, loses ? other.position : position};
  }
  KILN_DEVICE long long result() const { return position; }
};

template <typename T>
using ArgMinimum = Position<T, -1>;
template <typename T>
using ArgMaximum = Position<T, 1>;

/// Sibling reductions, which share a pass.
template <typename First, typename Second>
struct Both {
  First first;
  Second second;

  KILN_DEVICE Both operator+(Both other) const {
    return {first + other.first, second + other.second};
  }
};

template <typename First, typename Second>
KILN_DEVICE Both<First, Second> both(First first, Second second) {
  return {first, second};
}

}  // namespace kiln_np
