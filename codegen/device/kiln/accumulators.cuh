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

KILN_DEVICE int bits_of(float value) { return __float_as_int(value); }
KILN_DEVICE long long bits_of(double value) { return __double_as_longlong(value); }

template <typename Part>
struct ComplexRank {
  Part real, imag;

  KILN_DEVICE bool operator==(ComplexRank other) const {
    return real == other.real && imag == other.imag;
  }
  KILN_DEVICE bool operator>(ComplexRank other) const {
    return real == other.real ? imag > other.imag : real > other.real;
  }
};

/// Integers that grow as the value goes in the direction of `sign`. NaN is the greatest, and the
/// zeros are equal. They take half as many instructions to compare as the values.
template <int sign, typename T>
KILN_DEVICE auto rank_of(T value) {
  if constexpr (is_complex<T>) {
    const auto nan = __uint_as_float(0x7fffffff);
    if (value != value) value = T(nan, nan);
    const auto real = rank_of<sign>(value.real());
    return ComplexRank<decltype(+real)>{real, rank_of<sign>(value.imag())};
  } else if constexpr (is_integer<T>) {
    return sign > 0 ? +value : ~+value;
  } else {
    const auto bits = bits_of(sign > 0 ? 0 + value : 0 - value);
    constexpr auto magnitude = decltype(+bits)(~0ull >> (65 - 8 * sizeof bits));
    return value != value ? magnitude : bits ^ (bits >> (8 * sizeof bits - 1) & magnitude);
  }
}

template <typename Rank>
KILN_DEVICE Rank lowest(Rank) {
  return extreme<Rank, -1>();
}
template <typename Part>
KILN_DEVICE ComplexRank<Part> lowest(ComplexRank<Part>) {
  return {lowest(Part()), lowest(Part())};
}

/// The position of the first NaN, or else of the first extreme in the direction of `sign`.
template <typename T, int sign>
struct Position {
  using Rank = decltype(rank_of<sign>(T()));

  Rank rank = lowest(Rank());
  unsigned long long position = ~0ull;

  Position() = default;
  KILN_DEVICE Position(T value, long long at) : rank(rank_of<sign>(value)), position(at) {}
  /// Tells the compiler that the upper half is zero.
  KILN_DEVICE Position(T value, int at) : rank(rank_of<sign>(value)), position(unsigned(at)) {}

  KILN_DEVICE Position operator+(Position other) const {
    const bool loses = (other.rank > rank) | ((other.rank == rank) & (other.position < position));
    Position winner;
    winner.rank = loses ? other.rank : rank;
    winner.position = loses ? other.position : position;
    return winner;
  }
  KILN_DEVICE long long result() const { return position; }
};

/// A byte and its position fit one integer, which halves the registers and the comparisons.
template <typename T, int sign>
struct BytePosition {
  static constexpr int position_bits = 56;

  unsigned long long key = ~0ull;  ///< The least wins.

  BytePosition() = default;
  KILN_DEVICE BytePosition(T value, long long at) : key(rank(value) << position_bits | at) {}
  KILN_DEVICE BytePosition(T value, int at) : key(rank(value) << position_bits | unsigned(at)) {}

  static KILN_DEVICE unsigned long long rank(T value) {
    return unsigned(value) ^ (is_negative(T(-1)) ? 0x80 : 0) ^ (sign > 0 ? 0xff : 0);
  }

  KILN_DEVICE BytePosition operator+(BytePosition other) const {
    return other.key < key ? other : *this;
  }
  KILN_DEVICE long long result() const { return key & ((1ull << position_bits) - 1); }
};

template <typename T, int sign, bool is_byte = sizeof(T) == 1>
struct ArgExtreme {
  using Type = Position<T, sign>;
};
template <typename T, int sign>
struct ArgExtreme<T, sign, true> {
  using Type = BytePosition<T, sign>;
};

template <typename T>
using ArgMinimum = typename ArgExtreme<T, -1>::Type;
template <typename T>
using ArgMaximum = typename ArgExtreme<T, 1>::Type;

/// An exact division would be most of a merge's instructions, and gain only the last bit.
template <typename T>
KILN_DEVICE T rough_reciprocal(T value) {
#ifndef KILN_CPU
  if constexpr (sizeof(T) == 4) {
    asm("rcp.approx.ftz.f32 %0, %0;" : "+f"(value));
    return value;
  }
#endif
  return 1 / value;
}

/// The sum of squared deviations from the mean, in one pass. Parts merge by Chan's formula, in
/// which nothing cancels. Terms are halved, so that the difference of two cannot overflow.
template <typename T>
struct Deviations {
  T mean = 0;
  T count = 0;
  T squares = 0;

  Deviations() = default;
  KILN_DEVICE Deviations(T term) : mean(term * T(0.5)), count(1), squares(T(-0.0)) {}

  KILN_DEVICE Deviations operator+(Deviations other) const {
    Deviations merged;
    merged.count = count + other.count;
    const T weight = count == 0 ? 1 : other.count * rough_reciprocal(merged.count);
    const T step = other.mean - mean;
    merged.mean = fma(step, weight, mean);
    merged.squares = fma(step * (weight * count), step, squares + other.squares);
    return merged;
  }
  KILN_DEVICE T result() const { return 4 * squares; }
};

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
