// From a flat index to an offset in each operand. The host's half is codegen/launch_words.cpp.
//
// Index is `unsigned`, or `unsigned long long` where that is too narrow. Offsets count elements
// and may be negative: sums wrap, and only the result is read as signed.
#pragma once

#include <kiln/base.cuh>

namespace kiln {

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
    Index sum = origin[track];
#pragma unroll(fixed_rank ? fixed_rank : 1)
    for (int axis = 0; axis < (fixed_rank ? fixed_rank : int(rank)); ++axis) {
      sum += flat * axes[axis].carry[track];
      flat = axes[axis].extent.quotient(flat);
    }
    return sum;
  }
};

/// Where a pack lies on each track, when it stays within one row.
template <typename Index, int tracks>
struct Site {
  Index first[tracks];
  const Index* lane_step;

  KILN_DEVICE Index step(int track) const { return lane_step[track]; }
  KILN_DEVICE Index offset(int track, int lane = 0) const {
    return first[track] + lane * lane_step[track];
  }

  /// The site moved by `times` of `by`, which has an entry for each track.
  KILN_DEVICE Site moved(const Index* by, Index times = 1) const {
    Site site = *this;
#pragma unroll
    for (int track = 0; track < tracks; ++track) site.first[track] += by[track] * times;
    return site;
  }
};

template <typename Index, int rank, int tracks>
KILN_DEVICE Site<Index, tracks> locate(const Walk<Index, rank, tracks>& walk, Index flat) {
  Site<Index, tracks> site;
#pragma unroll
  for (int track = 0; track < tracks; ++track) site.first[track] = walk.offset(track, flat);
  site.lane_step = walk.lane_step;
  return site;
}

}  // namespace kiln
