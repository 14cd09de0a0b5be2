// The reduction schedules. A block is a grid of kept lanes, which own outputs, by reduced lanes,
// which share an output's terms. If that leaves the GPU idle, several blocks (splits) share them
// too, and the last to finish merges the partial results, always in the same order.
//
//   rows     the fast axis is reduced: packs and neighbouring threads lie along it
//   columns  the fast axis is kept: each lane of a pack has a total of its own
//
// The last track of a walk is a coordinate: along the fast axis in `kept`, and along the axis that
// a thread's slots spread over in `chunks`.
#pragma once

#include <kiln/operands.cuh>
#include <kiln/totals.cuh>

namespace kiln {

enum class Direction { rows, columns };

template <typename Index, int kept_rank, int reduced_rank, int tracks>
struct ReduceLaunch {
  Walk<Index, kept_rank, tracks + 1> kept;
  Index kept_count;   ///< Outputs for rows, packs of outputs for columns.
  Index kept_extent;  ///< Of the fast axis, for columns.

  Walk<Index, reduced_rank, tracks + 1> chunks;  ///< A chunk is what a thread loads at once.
  Index chunk_count;
  Index slot_step[tracks + 1];
  Index slot_limit;

  Walk<Index, reduced_rank, tracks + 1> leftovers;  ///< The ends of rows, which fill no pack.
  Index leftover_count;

  Divider<Index> fast_lanes;  ///< Reduced lanes for rows, kept lanes for columns.
  Index slow_lanes;
  Index first_distance;  ///< Half the reduced lanes, rounded up to a power of two.
  Index chunks_a_split;
  Index scratch_a_total;  ///< Bytes that all the splits together may use for one total.
};

/// Device memory that a stream's split reductions share. The counters are zero between launches.
struct Scratch {
  unsigned finished[4096];
};

/// Whether this block is the last of its group to arrive. If so, it sees the others' writes.
KILN_DEVICE bool arrives_last(unsigned* finished, unsigned splits) {
  __threadfence();
  __syncthreads();
  bool last = false;
  if (threadIdx.x == 0) {
    last = atomicInc(finished, splits - 1) == splits - 1;
    __threadfence();
  }
  return __syncthreads_or(last);
}

/// One thread's part in a reduction. `Partial` is a Total or an OptionalTotal.
template <Direction direction, int lanes, int slots, int kept_slots, typename Index, int kept_rank,
          int reduced_rank, int tracks, typename Partial, typename Combine>
struct Reduction {
  static constexpr bool rows = direction == Direction::rows;
  static constexpr int totals_a_slot = rows ? 1 : lanes;
  static constexpr int count = kept_slots * totals_a_slot;

  struct Totals {
    Partial at[count];
  };

  const ReduceLaunch<Index, kept_rank, reduced_rank, tracks>& launch;
  const Partial& empty;
  const Combine& combine;

  const unsigned slow_lane = launch.fast_lanes.quotient(threadIdx.x);
  const unsigned fast_lane = threadIdx.x - slow_lane * launch.fast_lanes.divisor;
  const unsigned kept_lane = rows ? slow_lane : fast_lane;
  const unsigned kept_lanes = rows ? launch.slow_lanes : launch.fast_lanes.divisor;
  const unsigned reduced_lane = rows ? fast_lane : slow_lane;
  const unsigned reduced_lanes = rows ? launch.fast_lanes.divisor : launch.slow_lanes;

  unsigned splits = gridDim.y;
  Index chunks_a_split = launch.chunks_a_split;
  Point<Index, tracks + 1> kept[kept_slots];
  int repeated[kept_slots];  ///< Leading lanes of the slot whose outputs belong to another thread.
  Totals totals;

  /// The host cannot know the size of the user's accumulator, and plans for 16 bytes.
  KILN_DEVICE void fit_splits_to_scratch() {
    if constexpr (sizeof(Partial) > 16) {
      while (splits > 1 && splits * sizeof(Partial) > launch.scratch_a_total) {
        splits = (splits + 1) / 2;
        chunks_a_split *= 2;
      }
    }
  }

  /// A slot past the last output repeats it, and a pack past the end of its row slides back. So
  /// every load is in bounds, and the user's code sees only real elements.
  KILN_DEVICE void find_outputs() {
    repeat<kept_slots>([&](int slot) KILN_INLINE {
      const Index flat = (Index(blockIdx.x) * kept_slots + slot) * kept_lanes + kept_lane;
      kept[slot].set(launch.kept, min(flat, launch.kept_count - 1));
      repeated[slot] = 0;
      if constexpr (totals_a_slot > 1) {
        const Index end = kept[slot].on[tracks] + lanes;
        repeated[slot] = end - min(end, launch.kept_extent);
        kept[slot].move(launch.kept.lane_step, -repeated[slot]);
      }
      if (flat >= launch.kept_count) repeated[slot] = totals_a_slot;
    });
  }

  KILN_DEVICE void clear(Totals& some) const {
    repeat<count>([&](int total) KILN_INLINE { some.at[total] = empty; });
  }

  KILN_DEVICE void merge(const Totals& others) {
    repeat<count>([&](int total) KILN_INLINE { totals.at[total].merge(others.at[total], combine); });
  }

  /// Each chunk is summed apart and then merged, which keeps the chain of roundings short. A slot
  /// past the end repeats the first and is then ignored, which costs less than a branch.
  template <typename Map, typename... Operands>
  KILN_DEVICE void add_chunks(const Map& map, Operands&... operands) {
    const Index begin = blockIdx.y * chunks_a_split;
    const Index end = min(begin + chunks_a_split, launch.chunk_count);
#pragma unroll 1
    for (Index flat = begin + reduced_lane; flat < end; flat += reduced_lanes) {
      Point<Index, tracks + 1> chunk;
      chunk.set(launch.chunks, flat);
      const auto has = [&](int slot) KILN_INLINE {
        return slot == 0 || chunk.on[tracks] + slot * launch.slot_step[tracks] < launch.slot_limit;
      };
      repeat<kept_slots>([&](int owned) KILN_INLINE {
        Point<Index, tracks + 1> first = chunk;
        first.move(kept[owned].on);
        repeat<slots>([&](int slot) KILN_INLINE {
          const Index steps = has(slot) ? slot : 0;
          const Site<Index> site{first.on, launch.slot_step, steps, launch.chunks.lane_step};
          (operands.load(owned * slots + slot, site), ...);
        });
      });
      Totals sums;
      clear(sums);
      repeat<kept_slots * slots>([&](int at) KILN_INLINE {
        Totals more = sums;
        repeat<lanes>([&](int lane) KILN_INLINE {
          Partial& sum = more.at[at / slots * totals_a_slot + lane % totals_a_slot];
          sum.add(map(operands.value(at, lane)...), combine);
        });
        sums = has(at % slots) ? more : sums;
      });
      merge(sums);
    }
  }

  template <typename Map, typename... Operands>
  KILN_DEVICE void add_leftovers(const Map& map, Operands&... operands) {
#pragma unroll 1
    for (Index flat = blockIdx.y * reduced_lanes + reduced_lane; flat < launch.leftover_count;
         flat += splits * reduced_lanes) {
      Point<Index, tracks + 1> leftover;
      leftover.set(launch.leftovers, flat);
      repeat<kept_slots>([&](int slot) KILN_INLINE {
        (operands.load_one(Site<Index>{kept[slot].on, leftover.on, 1, launch.leftovers.lane_step}), ...);
        totals.at[slot].add(map(operands.value(0, 0)...), combine);
      });
    }
  }

  /// Leaves the block's totals in reduced lane 0.
  KILN_DEVICE void merge_lanes() {
#pragma unroll 1
    for (unsigned distance = launch.first_distance; distance > 0; distance /= 2) {
      Totals others = totals;
      shift_down(others, rows ? distance : distance * kept_lanes, rows && distance < 32);
      if (reduced_lane < distance && reduced_lane + distance < reduced_lanes) merge(others);
    }
  }

  /// Publishes the block's totals. The last block to do so deals all of them out to its lanes.
  KILN_DEVICE bool collect_splits(Scratch* scratch) {
    Totals* const partials =
        reinterpret_cast<Totals*>(scratch + 1) + blockIdx.x * splits * kept_lanes + kept_lane;
    if (reduced_lane == 0) partials[blockIdx.y * kept_lanes] = totals;
    if (!arrives_last(&scratch->finished[blockIdx.x], splits)) return false;
    clear(totals);
#pragma unroll(rows ? 1 : 4)
    for (unsigned split = reduced_lane; split < splits; split += reduced_lanes) {
      merge(partials[split * kept_lanes]);
    }
    return true;
  }

  template <typename Finish>
  KILN_DEVICE void finish_outputs(const Finish& finish) {
    repeat<count>([&](int total) KILN_INLINE {
      const int slot = total / totals_a_slot;
      const int lane = total % totals_a_slot;
      const Index* const step = launch.kept.lane_step;
      if (lane >= repeated[slot]) finish(totals.at[total].value, Site<Index>{kept[slot].on, step, Index(lane), step});
    });
  }
};

template <Direction direction, int lanes, int slots, int kept_slots, typename Index, int kept_rank,
          int reduced_rank, int tracks, typename Partial, typename Map, typename Combine,
          typename Finish, typename... Operands>
KILN_DEVICE void reduce(const ReduceLaunch<Index, kept_rank, reduced_rank, tracks>& launch,
                        Scratch* scratch, const Partial& empty, const Map& map,
                        const Combine& combine, const Finish& finish, Operands&&... operands) {
  Reduction<direction, lanes, slots, kept_slots, Index, kept_rank, reduced_rank, tracks, Partial,
            Combine>
      thread{launch, empty, combine};
  thread.fit_splits_to_scratch();
  if (blockIdx.y >= thread.splits) return;

  thread.find_outputs();
  thread.clear(thread.totals);
  if (thread.repeated[0] < thread.totals_a_slot) {
    thread.add_chunks(map, operands...);
    if constexpr (direction == Direction::rows && lanes > 1) thread.add_leftovers(map, operands...);
  }

  // A loop, so that the merge is compiled once. Threads with several outputs are never split.
#pragma unroll 1
  for (bool whole = kept_slots > 1 || thread.splits == 1;; whole = true) {
    thread.merge_lanes();
    if (whole) break;
    if (!thread.collect_splits(scratch)) return;
  }
  if (thread.reduced_lane == 0) thread.finish_outputs(finish);
}

}  // namespace kiln
