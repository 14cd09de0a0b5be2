// The reduction schedules. A block is a grid of kept lanes, which own outputs, by reduced lanes,
// which share an output's terms. If that leaves the GPU idle, several blocks (splits) share them
// too, and the last to finish merges the partial results, always in the same order.
//
//   rows     the fast axis is reduced: packs and neighbouring threads lie along it
//   columns  the fast axis is kept: each lane of a pack has a total of its own
//
// The host's half is codegen/schedule_reduction.cpp.
#pragma once

#include <kiln/operands.cuh>
#include <kiln/reduce_launch.cuh>
#include <kiln/totals.cuh>

namespace kiln {

enum class Direction { rows, columns };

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

/// Merges a sharer's part of the splits' results, in order. They lie `threads_apart` apart.
template <int... ahead, typename Sums, typename Combine, typename Each>
KILN_DEVICE void merge_splits(Indices<ahead...>, Sums& totals, const Sums* partials, Sharer sharer,
                              unsigned splits, const Combine& combine, Each each) {
#pragma unroll 1
  for (unsigned first = sharer.lane; first < splits; first += sizeof...(ahead) * sharer.lanes) {
    const Sums loaded[] = {
        partials[min(first + ahead * sharer.lanes, splits - 1) * sharer.threads_apart]...};
    const auto merge = [&](const Sums& more, bool wanted) KILN_INLINE {
      Sums merged = totals;
      merged.merge(more, combine, each);
      if (wanted) totals = merged;
    };
    (merge(loaded[ahead], ahead == 0 || first + ahead * sharer.lanes < splits), ...);
  }
}

/// A thread has `kept_slots` packs of outputs, and loads `slots` packs of terms for each at once.
/// Chunks that fill every slot may get a path of their own, which tests for nothing.
template <Direction direction, int lanes, int slots, int kept_slots, bool may_split,
          bool has_full_chunk_path>
struct Reduce {
  static constexpr bool rows = direction == Direction::rows;
  static constexpr int totals_a_slot = rows ? 1 : lanes;

  template <bool is_full, typename Operand, typename Terms, typename Output, typename Index,
            int... at>
  static KILN_DEVICE void load(Operand& operand, const Terms& chunks, const Output* owned,
                               Index chunk, Index room, Indices<at...>) {
    constexpr int track = Operand::own_track;
    const Index first = chunks.walk.offset(track, chunk);
    const Index terms[] = {
        first +
        (at % slots > 0 ? chunks.template from_first<is_full>(track, at % slots, room) : 0)...};
    (operand.load(at,
                  Spot<Index>{owned[at / slots](track) + terms[at], chunks.walk.lane_step[track]}),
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
    const typename Launch::Outputs::Owned owned[] = {
        launch.kept.template own<totals_a_slot>(first_owned + kept * kept_lanes)...};
    const Sums empty{{(void(total), identity)...}};
    Sums totals = empty;
    const auto& chunks = launch.chunks;

    // Each chunk is summed apart and then merged, which keeps the chain of roundings short.
#pragma unroll 1
    for (Index step = reduced_lane; step < chunks_a_split; step += reduced_lanes) {
      const Index chunk = split * chunks_a_split + step;
      if (chunk >= chunks.count) break;
      Index room = 1;
      if constexpr (slots > 1) {
        room = chunks.room(chunk);
        if (as_signed(room) <= 0) continue;
      }
      Sums sums = empty;
      if (has_full_chunk_path && chunks.place[slots - 1] < room) {
        if constexpr (has_full_chunk_path) {
          (load<true>(operands, chunks, owned, chunk, room, packs), ...);
          (add_pack(sums, true, pack, identity, map, combine, Upto<lanes>{}, operands...), ...);
        }
      } else {
        (load<false>(operands, chunks, owned, chunk, room, packs), ...);
        (add_pack(sums, pack % slots == 0 || chunks.place[pack % slots] < room, pack, identity, map,
                  combine, Upto<lanes>{}, operands...),
         ...);
      }
      totals.merge(sums, combine, each);
    }
    if constexpr (rows && lanes > 1) {
#pragma unroll 1
      for (Index flat = split * reduced_lanes + reduced_lane; flat < launch.row_ends.count;
           flat += splits * reduced_lanes) {
        (launch.row_ends.add(totals.at[kept], owned[kept], flat, map, combine, operands...), ...);
      }
    }

    // Twice at most: for the block's own totals, and in the last block for those of all the splits.
#pragma unroll 1
    for (bool whole = splits == 1;; whole = true) {
      merge_sharers(totals, {reduced_lane, reduced_lanes, rows ? 1 : kept_lanes},
                    launch.first_distance, rows, combine, each);
      if (whole) break;
      if constexpr (may_split) {
        Sums* const partials =
            reinterpret_cast<Sums*>(scratch + 1) + (blockIdx.x * splits * kept_lanes + kept_lane);
        if (reduced_lane == 0) partials[split * kept_lanes] = totals;
        if (!arrives_last(&scratch->finished[blockIdx.x], splits)) return;
        totals = empty;
        // Columns have few lanes to merge many splits, so each has several on the way at once.
        constexpr int at_once =
            rows || sizeof(Sums) > 32 ? 1 : 64 / (sizeof(Sums) > 8 ? sizeof(Sums) : 8);
        merge_splits(Upto<at_once>{}, totals, partials, {reduced_lane, reduced_lanes, kept_lanes},
                     splits, combine, each);
      }
    }

    if constexpr (Launch::folds) {
      fold_columns(each, launch, totals, identity, map, combine, finish, operands...);
    } else if (reduced_lane == 0) {
      ((total % totals_a_slot >= owned[total / totals_a_slot].repeats
            ? finish(totals.at[total].value, owned[total / totals_a_slot], total % totals_a_slot)
            : void()),
       ...);
    }
  }
};

}  // namespace kiln
