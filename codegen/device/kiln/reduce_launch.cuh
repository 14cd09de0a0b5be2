// Where a reduction's outputs and terms lie.
#pragma once

#include <kiln/walk.cuh>

namespace kiln {

/// The outputs, or for columns the packs of them. An axis that is cut into pieces may overhang,
/// which two extra tracks show.
template <typename Index, int rank, int tracks, bool is_cut>
struct Kept {
  static constexpr int along_fastest = tracks;
  static constexpr int left_along_rival = tracks + 1;

  /// An output, or a pack of them, that a thread owns. One that would overhang slides back, so
  /// every load is in bounds and the user's code sees only real elements.
  struct Owned {
    const Kept* kept;
    Index flat;
    Index slid;     ///< Elements by which it slid back along the fastest axis.
    Index repeats;  ///< Leading lanes whose outputs belong to another thread.

    /// The offset of a lane's output on a track.
    KILN_DEVICE Index operator()(int track, int lane = 0) const {
      return kept->walk.offset(track, flat) + (lane - slid) * kept->walk.lane_step[track];
    }
  };

  Walk<Index, rank, tracks + 2> walk;
  Index count;
  Index extent;  ///< Of the fastest axis.

  template <int lanes>
  KILN_DEVICE Owned own(Index wanted) const {
    bool exists = wanted < count;
    if constexpr (is_cut) exists &= as_signed(walk.offset(left_along_rival, wanted)) > 0;
    const Index flat = exists ? wanted : 0;
    Index slid = 0;
    if constexpr (lanes > 1 || is_cut) {
      const Index end = walk.offset(along_fastest, flat) + lanes;
      if (end > extent) slid = end - extent;
    }
    return {this, flat, slid, exists ? slid : lanes};
  }
};

/// A chunk is a term, or for rows a pack of them, in each of a thread's slots. The walk finds the
/// first. Two extra tracks count the terms that are left along the axes that may overhang.
template <typename Index, int rank, int slots, int tracks>
struct Chunks {
  static constexpr int left_along_slots = tracks;
  static constexpr int left_along_fastest = tracks + 1;
  /// A rival makes two axes, and cutting the fastest into pieces for it a third.
  static constexpr bool may_be_cut = rank >= 3;

  Walk<Index, rank + (slots > 1), tracks + 2> walk;
  Index count;
  Index stride[tracks];         ///< Of the axis on which the slots step.
  Index place[slots];           ///< Along that axis, from the first slot.
  Index across[tracks][slots];  ///< The rest of that distance, over axes that the slots span whole.

  /// The terms from the chunk's first to the end of the slots' axis. None if it overhangs.
  KILN_DEVICE auto room(Index chunk) const {
    if constexpr (may_be_cut) {
      if (as_signed(walk.offset(left_along_fastest, chunk)) <= 0) return as_signed(Index(0));
    }
    return as_signed(walk.offset(left_along_slots, chunk));
  }

  /// A slot that has no term takes the last one, and is then ignored: that costs less than a
  /// branch.
  template <bool is_full>
  KILN_DEVICE Index from_first(int track, int slot, Index room) const {
    const Index along = is_full ? place[slot] : min(place[slot], room - 1);
    return along * stride[track] + (rank > 1 ? across[track][slot] : 0);
  }
};

/// Terms that fill no pack.
template <typename Index, int rank, int tracks>
struct Leftovers {
  Walk<Index, rank, tracks> walk;
  Index count;

  template <typename Partial, typename Output, typename Map, typename Combine, typename... Operands>
  KILN_DEVICE void add(Partial& total, const Output& owned, Index flat, const Map& map,
                       const Combine& combine, Operands&... operands) const {
    (operands.load_one(
         Spot<Index>{owned(Operands::own_track) + walk.offset(Operands::own_track, flat)}),
     ...);
    total.add(map(operands.value(0, 0)...), combine);
  }
};

template <typename IndexType, int kept_rank, int reduced_rank, int slots, int tracks>
struct ReduceLaunch {
  using Index = IndexType;
  /// Cutting two axes into pieces, for a rival, makes four.
  using Outputs = Kept<Index, kept_rank, tracks, (kept_rank >= 4)>;
  using Output = typename Outputs::Owned;
  static constexpr bool folds = false;

  Outputs kept;
  Chunks<Index, reduced_rank, slots, tracks> chunks;
  Index chunks_a_split;
  Leftovers<Index, reduced_rank, tracks> row_ends;

  Divider<Index> fast_lanes;  ///< Reduced lanes for rows, kept lanes for columns.
  Index slow_lanes;
  Index first_distance;   ///< Half the reduced lanes, rounded up to a power of two.
  Index scratch_a_total;  ///< Bytes that all the splits together may use for one total.
};

/// What the post-map is told of its output.
template <typename Launch>
using Owned = typename Launch::Output;

}  // namespace kiln
