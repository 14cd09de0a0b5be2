// From a flat index to an offset in each operand. The host's half is codegen/launch_words.cpp.
//
// Index is `unsigned`, or `unsigned long long` where that is too narrow. Offsets count elements
// and may be negative: sums wrap, and only the result is read as signed.
#pragma once

#include <kiln/base.cuh>

#define KILN_INLINE __attribute__((always_inline))

namespace kiln {

/// Steps to fold over. NVRTC compiles a fold much faster than an unrolled loop, whose arrays stay
/// in memory until late in the optimiser.
template <int... at>
struct Indices {};
template <int count, int... at>
struct Upto : Upto<count - 1, count - 1, at...> {};
template <int... at>
struct Upto<0, at...> : Indices<at...> {};

/// Calls `step(0)` to `step(count - 1)`, where a fold would be clumsy.
template <int count, int first = 0, typename Step>
KILN_DEVICE void repeat(const Step& step) {
  if constexpr (count > 4) {
    repeat<4, first>(step);
    repeat<count - 4, first + 4>(step);
  } else {
    step(first);
    if constexpr (count > 1) step(first + 1);
    if constexpr (count > 2) step(first + 2);
    if constexpr (count > 3) step(first + 3);
  }
}

KILN_DEVICE int as_signed(unsigned offset) { return offset; }
KILN_DEVICE long long as_signed(unsigned long long offset) { return offset; }

KILN_DEVICE unsigned high_product(unsigned a, unsigned b) { return __umulhi(a, b); }
KILN_DEVICE unsigned long long high_product(unsigned long long a, unsigned long long b) {
  return __umul64hi(a, b);
}

/// Divides by multiplying. The top bit of the dividend must be clear.
template <typename Index>
struct Divider {
  Index divisor, multiplier, shift;

  KILN_DEVICE Index quotient(Index dividend) const {
    return (high_product(dividend, multiplier) + dividend) >> shift;
  }
};

/// Axes, fastest first, along which several tracks advance. A track is an operand's offset, or any
/// other linear function of the coordinates. A `fixed_rank` of 0 leaves the rank to run time.
template <typename Index, int fixed_rank, int tracks>
struct Walk {
  Index rank;
  Index origin[tracks];
  Index lane_step[tracks];  ///< Between neighbours in a pack.
  struct {
    Divider<Index> extent;
    /// The axis's stride, less what the faster axis gains in a full turn. With that, an offset is a
    /// sum over quotients, and needs no remainders.
    Index carry[tracks];
  } axes[fixed_rank ? fixed_rank : 32];

  KILN_DEVICE Index offset(int track, Index flat) const {
    Index sum = origin[track] + flat * axes[0].carry[track];
    if constexpr (fixed_rank != 1) {
      const auto add_axis = [&](int inner) KILN_INLINE {
        flat = axes[inner].extent.quotient(flat);
        sum += flat * axes[inner + 1].carry[track];
      };
      if constexpr (fixed_rank > 1) {
        repeat<fixed_rank - 1>(add_axis);
      } else {
#pragma unroll 1
        for (int inner = 0; inner + 1 < int(rank); ++inner) add_axis(inner);
      }
    }
    return sum;
  }
};

/// A value on each track.
template <typename Index, int tracks>
struct Point {
  Index on[tracks];

  template <int rank>
  KILN_DEVICE void set(const Walk<Index, rank, tracks>& walk, Index flat) {
    repeat<tracks>([&](int track) KILN_INLINE { on[track] = walk.offset(track, flat); });
  }

  /// Moves by `times` of `by`, which has an entry for each track.
  KILN_DEVICE void move(const Index* by, Index times = 1) {
    repeat<tracks>([&](int track) KILN_INLINE { on[track] += by[track] * times; });
  }
};

/// Where a pack lies that stays within one row: `times` steps of `by` past a point. Each of the
/// arrays has an entry for each track.
template <typename Index>
struct Site {
  const Index* point;
  const Index* by;
  Index times;
  const Index* lane_step;

  KILN_DEVICE Index step(int track) const { return lane_step[track]; }
  KILN_DEVICE Index offset(int track) const { return point[track] + by[track] * times; }
  KILN_DEVICE Index offset(int track, int lane) const { return offset(track) + lane * step(track); }
};

/// A Site on one track alone.
template <typename Index>
struct Spot {
  Index first;
  Index lane_step;

  KILN_DEVICE Index step(int) const { return lane_step; }
  KILN_DEVICE Index offset(int, int lane = 0) const { return first + lane * lane_step; }
};

}  // namespace kiln
