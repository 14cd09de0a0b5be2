// The reduction schedules. A block is a grid of kept lanes, which own outputs, by reduced lanes,
// which share an output's terms. If that leaves the GPU idle, several blocks (splits) share them
// too, and the last to finish merges the partial results, always in the same order.
//
//   rows     the fast axis is reduced: packs and neighbouring threads lie along it
//   columns  the fast axis is kept: each lane of a pack has a total of its own
#pragma once

#include <kiln/operands.cuh>
#include <kiln/totals.cuh>

namespace kiln {

enum class Direction { rows, columns };

template <typename IndexType, int kept_rank, int reduced_rank, int track_count>
struct ReduceLaunch {
  using Index = IndexType;
  static constexpr int tracks = track_count;
  /// Cutting the fastest kept axis into pieces, around a rival's axis, makes three.
  static constexpr bool may_overhang = kept_rank >= 3;

  /// Over outputs for rows, and packs of them for columns. Its extra track is the coordinate along
  /// the fastest kept axis, which may overhang `kept_extent`.
  Walk<Index, kept_rank, tracks + 1> kept;
  Index kept_count;
  Index kept_extent;

  Walk<Index, reduced_rank, tracks> terms;  ///< Over packs of them for rows.
  Index term_count;
  Divider<Index> slot_distance;  ///< In terms. A chunk is one term in each of a thread's slots.
  Index chunks_a_split;

  Walk<Index, reduced_rank, tracks> leftovers;  ///< The ends of rows, which fill no pack.
  Index leftover_count;

  Divider<Index> fast_lanes;  ///< Reduced lanes for rows, kept lanes for columns.
  Index slow_lanes;
  Index first_distance;   ///< Half the reduced lanes, rounded up to a power of two.
  Index scratch_a_total;  ///< Bytes that all the splits together may use for one total.
};

/// Device memory that a stream's split reductions share. The counters are zero between launches.
struct Scratch {
  unsigned finished[4096];
};

/// Whether this block is the last of its group to arrive. If so, it sees the others' writes.
KILN_DEVICE bool arrives_last(unsigned* finished, unsigned splits) {
  __syncthreads();
  bool last = false;
  if (threadIdx.x == 0) {
    __threadfence();
    last = atomicInc(finished, splits - 1) == splits - 1;
    __threadfence();
  }
  return __syncthreads_or(last);
}

/// An output, or a pack of them, that a thread owns. One that would overhang slides back, so every
/// load is in bounds and the user's code sees only real elements.
template <typename Launch>
struct Owned {
  using Index = typename Launch::Index;

  const Launch* launch;
  Index flat;
  Index slid;     ///< Elements by which it slid back along the fastest kept axis.
  Index repeats;  ///< Leading lanes whose outputs belong to another thread.

  /// The offset of a lane's output on a track.
  KILN_DEVICE Index operator()(int track, int lane = 0) const {
    return launch->kept.offset(track, flat) + (lane - slid) * launch->kept.lane_step[track];
  }
};

template <int lanes, typename Launch, typename Index>
KILN_DEVICE Owned<Launch> own(const Launch& launch, Index wanted) {
  const bool exists = wanted < launch.kept_count;
  const Index flat = exists ? wanted : 0;
  Index slid = 0;
  if constexpr (lanes > 1 || Launch::may_overhang) {
    const Index end = launch.kept.offset(Launch::tracks, flat) + lanes;
    if (end > launch.kept_extent) slid = end - launch.kept_extent;
  }
  return {&launch, flat, slid, exists ? slid : lanes};
}

/// A thread has `kept_slots` packs of outputs, and loads `slots` packs of terms for each at once.
template <Direction direction, int lanes, int slots, int kept_slots, bool may_split>
struct Reduce {
  static constexpr bool rows = direction == Direction::rows;
  static constexpr int totals_a_slot = rows ? 1 : lanes;

  /// Which of the thread's slots has a term. One that has none repeats the first, and is then
  /// ignored: that costs less than a branch.
  template <typename Launch, typename Index>
  static KILN_DEVICE bool has_term(const Launch& launch, Index first, int slot) {
    return slot == 0 || first + slot * launch.slot_distance.divisor < launch.term_count;
  }

  template <typename Operand, typename Launch, typename Index, int... at>
  static KILN_DEVICE void load(Operand& operand, const Launch& launch, const Owned<Launch>* owned,
                               Index first, Indices<at...>) {
    constexpr int track = Operand::own_track;
    const Index terms[] = {(has_term(launch, first, at % slots)
                                ? first + at % slots * launch.slot_distance.divisor
                                : first)...};
    (operand.load(at, Spot<Index>{owned[at / slots](track) + launch.terms.offset(track, terms[at]),
                                  launch.terms.lane_step[track]}),
     ...);
  }

  /// The terms of a row's pack are added up apart. The chains are short then, and an accumulator
  /// that counts its terms has constants to work with.
  template <typename Partial, typename Map, typename Combine, int... lane, typename... Operands>
  static KILN_DEVICE void add_pack(Totals<Partial, kept_slots * totals_a_slot>& sums, bool wanted,
                                   int at, const Partial& identity, const Map& map,
                                   const Combine& combine, Indices<lane...>,
                                   Operands&... operands) {
    auto more = sums;
    Partial* const own = more.at + at / slots * totals_a_slot;
    if constexpr (rows && lanes > 1) {
      Partial pack = identity;
#pragma unroll
      for (int each = 0; each < lanes; ++each) pack.add(map(operands.value(at, each)...), combine);
      own->merge(pack, combine);
    } else {
      (own[lane].add(apply(map, at, lane, operands...), combine), ...);
    }
    if (wanted) sums = more;
  }

  template <typename Partial, typename Launch, typename Index, typename Map, typename Combine,
            typename... Operands>
  static KILN_DEVICE void add_leftover(Partial& total, const Owned<Launch>& owned, Index flat,
                                       const Map& map, const Combine& combine,
                                       Operands&... operands) {
    const auto& leftovers = owned.launch->leftovers;
    (operands.load_one(
         Spot<Index>{owned(Operands::own_track) + leftovers.offset(Operands::own_track, flat)}),
     ...);
    total.add(map(operands.value(0, 0)...), combine);
  }

  template <typename Launch, typename Partial, typename Map, typename Combine, typename Finish,
            typename... Operands>
  static KILN_DEVICE void run(const Launch& launch, Scratch* scratch, const Partial& identity,
                              const Map& map, const Combine& combine, const Finish& finish,
                              Operands&&... operands) {
    run(Upto<kept_slots>{}, Upto<kept_slots * slots>{}, Upto<kept_slots * totals_a_slot>{}, launch,
        scratch, identity, map, combine, finish, operands...);
  }

  template <int... kept, int... pack, int... total, typename Launch, typename Partial, typename Map,
            typename Combine, typename Finish, typename... Operands>
  static KILN_DEVICE void run(Indices<kept...>, Indices<pack...> packs, Indices<total...> each,
                              const Launch& launch, Scratch* scratch, const Partial& identity,
                              const Map& map, const Combine& combine, const Finish& finish,
                              Operands&... operands) {
    using Index = typename Launch::Index;
    using Sums = Totals<Partial, sizeof...(total)>;
    const unsigned slow_lane = launch.fast_lanes.quotient(threadIdx.x);
    const unsigned fast_lane = threadIdx.x - slow_lane * launch.fast_lanes.divisor;
    const unsigned kept_lane = rows ? slow_lane : fast_lane;
    const unsigned kept_lanes = rows ? launch.slow_lanes : launch.fast_lanes.divisor;
    const unsigned reduced_lane = rows ? fast_lane : slow_lane;
    const unsigned reduced_lanes = rows ? launch.fast_lanes.divisor : launch.slow_lanes;

    const unsigned split = may_split ? blockIdx.y : 0;
    unsigned splits = may_split ? gridDim.y : 1;
    Index chunks_a_split = launch.chunks_a_split;
    if constexpr (may_split && sizeof(Partial) > 16) {
      // The host cannot know the size of the user's accumulator, and plans for 16 bytes.
      while (splits > 1 && splits * sizeof(Partial) > launch.scratch_a_total) {
        splits = (splits + 1) / 2;
        chunks_a_split *= 2;
      }
      if (split >= splits) return;
    }

    const Index first_owned = Index(blockIdx.x) * kept_slots * kept_lanes + kept_lane;
    const Owned<Launch> owned[] = {own<totals_a_slot>(launch, first_owned + kept * kept_lanes)...};
    const Sums empty{{(void(total), identity)...}};
    Sums totals = empty;

    // Each chunk is summed apart and then merged, which keeps the chain of roundings short.
#pragma unroll 1
    for (Index step = reduced_lane; step < chunks_a_split; step += reduced_lanes) {
      Index first = split * chunks_a_split + step;
      if constexpr (slots > 1)
        first += launch.slot_distance.quotient(first) * launch.slot_distance.divisor * (slots - 1);
      if (first >= launch.term_count) break;
      (load(operands, launch, owned, first, packs), ...);
      Sums sums = empty;
      (add_pack(sums, has_term(launch, first, pack % slots), pack, identity, map, combine,
                Upto<lanes>{}, operands...),
       ...);
      totals.merge(sums, combine, each);
    }
    if constexpr (rows && lanes > 1) {
#pragma unroll 1
      for (Index flat = split * reduced_lanes + reduced_lane; flat < launch.leftover_count;
           flat += splits * reduced_lanes) {
        (add_leftover(totals.at[kept], owned[kept], flat, map, combine, operands...), ...);
      }
    }

    // Twice at most: for the block's own totals, and in the last block for those of all the splits.
#pragma unroll 1
    for (bool whole = splits == 1;; whole = true) {
#pragma unroll 1
      for (unsigned distance = launch.first_distance; distance > 0; distance /= 2) {
        const Sums above =
            shift_down(totals, rows ? distance : distance * kept_lanes, rows && distance < 32);
        if (reduced_lane < distance && reduced_lane + distance < reduced_lanes)
          totals.merge(above, combine, each);
      }
      if (whole) break;
      if constexpr (may_split) {
        Sums* const partials =
            reinterpret_cast<Sums*>(scratch + 1) + (blockIdx.x * splits * kept_lanes + kept_lane);
        if (reduced_lane == 0) partials[split * kept_lanes] = totals;
        if (!arrives_last(&scratch->finished[blockIdx.x], splits)) return;
        totals = empty;
#pragma unroll(rows ? 1 : 4)
        for (unsigned other = reduced_lane; other < splits; other += reduced_lanes) {
          totals.merge(Sums(partials[other * kept_lanes]), combine, each);
        }
      }
    }

    if (reduced_lane > 0) return;
    ((total % totals_a_slot >= owned[total / totals_a_slot].repeats
          ? finish(totals.at[total].value, owned[total / totals_a_slot], total % totals_a_slot)
          : void()),
     ...);
  }
};

}  // namespace kiln
