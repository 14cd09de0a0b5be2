// What the schedules share whose maps reduce along their rows, as softmax does. A group of threads
// holds a row in registers, and the code makes passes over it: `reduce` any number of times, then
// `store`. The host's half is codegen/schedule_rowwise.cpp.
//
// The code's element functions take a place among the thread's elements, a column and the operands.
// `with_operands(use)` calls `use` with a fresh Input or Output for each array. Each pass loads
// every input, and the compiler drops the loads that it does not use.
#pragma once

#include <kiln/operands.cuh>

namespace kiln {

template <typename IndexType, int rank, int track_count>
struct RowLaunch {
  using Index = IndexType;
  static constexpr int tracks = track_count;

  Walk<Index, rank, tracks> rows;
  Index row_count;
  Index length;
  Index threads;    ///< Of a row: a power of two within a warp, or else the whole block.
  Index row_shift;  ///< Bits of a thread's index that count within its row.
  Index rows_a_block;
  Index group_step;         ///< Rows between neighbouring groups of threads in a warp.
  Index warp_step;          ///< Rows between neighbouring warps.
  Index prefetch_distance;  ///< In rows; 0 for none.

  KILN_DEVICE int thread_in_row() const { return threadIdx.x & ((1U << row_shift) - 1); }
  KILN_DEVICE unsigned row_in_block() const {
    return (threadIdx.x % 32 >> row_shift) * group_step + threadIdx.x / 32 * warp_step;
  }
};

/// Passes each word of a total through `shuffle`.
template <typename Total, typename Shuffle>
KILN_DEVICE Total shuffled(Total total, const Shuffle& shuffle) {
  unsigned words[(sizeof(Total) + 3) / 4];
  memcpy(words, static_cast<void*>(&total), sizeof total);
#pragma unroll
  for (unsigned& word : words) word = shuffle(word);
  memcpy(static_cast<void*>(&total), words, sizeof total);
  return total;
}

/// Leaves in each of `width` neighbouring threads the sum of their totals.
template <typename Total>
KILN_DEVICE void sum_within_warp(Total& total, unsigned width) {
  const auto add_from = [&](int distance) KILN_INLINE {
    total = total +
            shuffled(total, [&](unsigned word) { return __shfl_xor_sync(~0U, word, distance); });
  };
  if (width >= 32) {
#pragma unroll
    for (int level = 0; level < 5; ++level) add_from(1 << level);
  } else {
#pragma unroll 1
    for (unsigned distance = 1; distance < width; distance *= 2) add_from(distance);
  }
  // A compound total may round otherwise when its operands swap, and the threads must agree.
  if constexpr (sizeof(Total) > 8) {
    total =
        shuffled(total, [&](unsigned word) { return __shfl_sync(~0U, word, 0, min(width, 32U)); });
  }
}

}  // namespace kiln
