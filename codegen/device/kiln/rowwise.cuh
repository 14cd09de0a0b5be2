// The schedule of maps that reduce along their rows, as softmax does. A group of threads holds a
// row in registers, and the code makes passes over it: `reduce` any number of times, then `store`.
// The host's half is codegen/schedule_rowwise.cpp.
//
// Each pass loads every input, and the compiler drops the loads that it does not use.
#pragma once

#include <kiln/operands.cuh>

namespace kiln {

enum class RowKind {
  rowwise,         ///< A row is a whole number of packs.
  rowwise_ragged,  ///< Packs are aligned in memory, so the first and the last overhang the row.
  rowwise_staged,  ///< Packs are single elements. Vector operands pass through shared memory.
};

template <typename Index, int rank, int tracks>
struct RowLaunch {
  Walk<Index, rank, tracks> rows;
  Index row_count;
  Index length;
  Index threads;    ///< Of a row: a power of two within a warp, or else the whole block.
  Index row_shift;  ///< From a thread's index to that of its row in the block.
  Index rows_a_block;
};

/// Where a pack lies. A single lane of it is kept within the row.
template <typename Index>
struct RowSite {
  const Index* start;
  const Index* lane_step;
  int column;
  int last_column;

  KILN_DEVICE Index step(int track) const { return lane_step[track]; }
  KILN_DEVICE Index offset(int track) const { return start[track] + column * step(track); }
  KILN_DEVICE Index offset(int track, int lane) const {
    return start[track] + min(max(column + lane, 0), last_column) * step(track);
  }
};

/// Leaves in each of `width` neighbouring threads the sum of their totals.
template <typename Total>
KILN_DEVICE void sum_within_warp(Total& total, unsigned width) {
  constexpr int count = (sizeof(Total) + 3) / 4;
  repeat<5>([&](int level) KILN_INLINE {
    if (1U << level >= width) return;
    unsigned words[count];
    memcpy(words, static_cast<void*>(&total), sizeof total);
    repeat<count>([&](int word)
                      KILN_INLINE { words[word] = __shfl_xor_sync(~0U, words[word], 1 << level); });
    Total other;
    memcpy(static_cast<void*>(&other), words, sizeof total);
    total = total + other;
  });
}

/// The same for a whole block. Each `Pass` has memory of its own, which saves a second barrier.
template <typename Pass, typename Total>
KILN_DEVICE void sum_across_warps(Total& total) {
  __shared__ unsigned long long partials[32][(sizeof(Total) + 7) / 8];
  const unsigned lane = threadIdx.x % 32;
  if (lane == 0) *reinterpret_cast<Total*>(partials[threadIdx.x / 32]) = total;
  __syncthreads();
  total = lane < blockDim.x / 32 ? *reinterpret_cast<Total*>(partials[lane]) : Total{};
  sum_within_warp(total, 32);
}

/// One thread's part of a row. `with_operands(use)` calls `use` with a fresh Input or Output for
/// each array.
template <RowKind kind, int lanes, int slots, typename Index, int rank, int tracks,
          typename WithOperands>
class Row {
 public:
  /// The code's element functions take a place, a column and the operands.
  static constexpr int places = lanes * slots;

  KILN_DEVICE Row(const RowLaunch<Index, rank, tracks>& launch, const WithOperands& with_operands)
      : launch_(launch), with_operands_(with_operands) {
    const Index row = first_row() + (threadIdx.x >> launch.row_shift);
    // A thread past the last row repeats it, since the others need it for their shuffles.
    const Index held = min(row, launch.row_count - 1);
    exists_ = row == held;
    start_.set(launch.rows, held);
    skew_ = ragged ? held * launch.length % lanes : 0;
    first_column_ = (threadIdx.x & ((1U << launch.row_shift) - 1)) * lanes - skew_;
    if constexpr (ragged) mark_lanes_in_row();
    if constexpr (staged) {
      tile_start_ = (held - first_row()) * launch.length;
      with_operands([&](auto&&... operands) KILN_INLINE { (fetch(operands), ...); });
      __syncthreads();
    }
  }

  /// The sum, over the row, of the accumulators that `term` returns.
  template <typename Term>
  KILN_DEVICE auto reduce(const Term& term) const {
    return with_operands_([&](auto&&... operands) KILN_INLINE {
      repeat<slots>([&](int slot) KILN_INLINE { (load(operands, slot), ...); });
      using Total = decltype(term(0, 0, operands.value(0, 0)...));
      Total total{};
      repeat<slots>([&](int slot) KILN_INLINE {
        // Whole warps often have nothing in their last slot.
        if (ragged && slot == slots - 1 && column(slot) >= length()) return;
        Total more = total;
        repeat<lanes>([&](int lane) KILN_INLINE {
          const int place = slot * lanes + lane;
          const Total sum = more + term(place, column(slot) + lane, operands.value(slot, lane)...);
          if (!ragged || has_place(place)) more = sum;
        });
        if (ragged || column(slot) < length()) total = more;
      });
      sum_within_warp(total, launch_.threads);
      if (!staged && launch_.threads > 32) sum_across_warps<Term>(total);
      return total;
    });
  }

  /// `body` must assign every output.
  template <typename Body>
  KILN_DEVICE void store(const Body& body) const {
    with_operands_([&](auto&&... operands) KILN_INLINE {
      constexpr bool has_spare_registers = places <= 16;
      if constexpr (has_spare_registers) {
        repeat<slots>([&](int slot) KILN_INLINE { (load(operands, slot), ...); });
      }
      repeat<slots>([&](int slot) KILN_INLINE {
        if constexpr (!has_spare_registers) (load(operands, slot), ...);
        repeat<lanes>([&](int lane) KILN_INLINE {
          body(slot * lanes + lane, column(slot) + lane, operands.value(slot, lane)...);
        });
        if (exists_ && column(slot) < length()) (put(operands, slot), ...);
      });
      if constexpr (staged) {
        __syncthreads();
        (flush(operands), ...);
      }
    });
  }

 private:
  static constexpr bool ragged = kind == RowKind::rowwise_ragged;
  static constexpr bool staged = kind == RowKind::rowwise_staged;
  static constexpr int staged_threads = 256;
  static constexpr unsigned whole_pack = (1U << lanes) - 1;

  KILN_DEVICE int length() const { return launch_.length; }
  KILN_DEVICE Index first_row() const { return blockIdx.x * launch_.rows_a_block; }
  KILN_DEVICE int column(int slot) const {
    return first_column_ + slot * lanes * int(launch_.threads);
  }
  KILN_DEVICE bool has_place(int place) const { return in_row_ & (1U << place); }

  KILN_DEVICE void mark_lanes_in_row() {
    repeat<slots>([&](int slot) KILN_INLINE {
      in_row_ |= whole_pack >> min(max(column(slot) + lanes - length(), 0), lanes) << slot * lanes;
    });
    in_row_ &= ~0U << max(-first_column_, 0);
  }

  /// A slot past the end of the row repeats the last pack, which costs less than a branch.
  KILN_DEVICE RowSite<Index> site(int slot) const {
    const int last_pack = ((length() - 1 + skew_) & -lanes) - skew_;
    return {start_.on, launch_.rows.lane_step, min(column(slot), last_pack), length() - 1};
  }

  template <typename Element, int track, Access access>
  KILN_DEVICE void load(Input<Element, track, access, lanes, slots>& input, int slot) const {
    if constexpr (staged && access == Access::vector) {
      input.packs[slot].lane[0] = tile<Element, track>()[tile_start_ + column(slot)];
    } else {
      input.load(slot, site(slot));
    }
  }
  template <typename Element, int track, Access access>
  KILN_DEVICE void load(Output<Element, track, access, lanes, slots>&, int) const {}

  template <typename Element, int track, Access access>
  KILN_DEVICE void put(Input<Element, track, access, lanes, slots>&, int) const {}
  template <typename Element, int track, Access access>
  KILN_DEVICE void put(Output<Element, track, access, lanes, slots>& output, int slot) const {
    if constexpr (staged && access == Access::vector) {
      tile<Element, track>()[tile_start_ + column(slot)] = output.value(slot, 0);
    } else if (!ragged || (in_row_ >> slot * lanes & whole_pack) == whole_pack) {
      output.store(slot, site(slot));
    } else {
      Element* const first = output.address(site(slot), 0);
      repeat<lanes>([&](int lane) KILN_INLINE {
        Element* const to =
            access == Access::vector ? first + lane : output.address(site(slot), lane);
        if (has_place(slot * lanes + lane)) *to = output.value(slot, lane);
      });
    }
  }

  /// The block's rows of one operand, as they lie in memory.
  template <typename Element, int track>
  KILN_DEVICE static Element* tile() {
    __shared__ Pack<unsigned, 4> vectors[staged_threads * slots * sizeof(Element) / 16];
    return reinterpret_cast<Element*>(vectors);
  }

  KILN_DEVICE unsigned tile_elements() const {
    return min(launch_.rows_a_block, launch_.row_count - first_row()) * launch_.length;
  }

  /// The last vector may pass the array's end, but never the aligned 16 bytes that hold it.
  template <typename Element, int track, Access access>
  KILN_DEVICE void fetch(Input<Element, track, access, lanes, slots>& input) const {
    if constexpr (access == Access::vector) {
      using Vector = Pack<unsigned, 4>;
      constexpr int rounds = (slots * sizeof(Element) + 15) / 16;
      const auto* const from =
          reinterpret_cast<const Vector*>(input.data + first_row() * launch_.length);
      const unsigned last = (tile_elements() * sizeof(Element) - 1) / 16;
      Vector vectors[rounds];
      const auto at = [&](int round) KILN_INLINE { return threadIdx.x + round * staged_threads; };
      repeat<rounds>([&](int round) KILN_INLINE { vectors[round] = from[min(at(round), last)]; });
      repeat<rounds>([&](int round) KILN_INLINE {
        if (at(round) <= last)
          reinterpret_cast<Vector*>(tile<Element, track>())[at(round)] = vectors[round];
      });
    }
  }
  template <typename Element, int track, Access access>
  KILN_DEVICE void fetch(Output<Element, track, access, lanes, slots>&) const {}

  template <typename Element, int track, Access access>
  KILN_DEVICE void flush(Input<Element, track, access, lanes, slots>&) const {}
  template <typename Element, int track, Access access>
  KILN_DEVICE void flush(Output<Element, track, access, lanes, slots>& output) const {
    if constexpr (access == Access::vector) {
      constexpr unsigned width = 16 / sizeof(Element);
      Element* const to = output.data + first_row() * launch_.length;
      const Element* const from = tile<Element, track>();
      const unsigned whole = tile_elements() / width * width;
      repeat<(slots + width - 1) / width>([&](int round) KILN_INLINE {
        const unsigned at = (threadIdx.x + round * staged_threads) * width;
        if (at < whole) copy_pack<unsigned, 4>(to + at, from + at);
      });
      const unsigned leftover = whole + threadIdx.x;
      if (leftover < tile_elements()) to[leftover] = from[leftover];
    }
  }

  const RowLaunch<Index, rank, tracks>& launch_;
  const WithOperands& with_operands_;
  Point<Index, tracks> start_;
  bool exists_;
  int skew_;  ///< Elements between the aligned start of the row's first pack and the row.
  int first_column_;
  unsigned in_row_ = 0;  ///< A bit for each place.
  unsigned tile_start_ = 0;
};

template <RowKind kind, int lanes, int slots, typename Index, int rank, int tracks,
          typename WithOperands>
KILN_DEVICE auto hold_row(const RowLaunch<Index, rank, tracks>& launch,
                          const WithOperands& with_operands) {
  return Row<kind, lanes, slots, Index, rank, tracks, WithOperands>(launch, with_operands);
}

}  // namespace kiln
