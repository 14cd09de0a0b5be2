// Short rows that fill no whole sectors. A block moves its rows of each vector operand together,
// through a tile of shared memory, from which threads take single elements.
#pragma once

#include <kiln/rowwise.cuh>

namespace kiln {

/// One thread's part of a row. Only its last two places may lie past the end.
template <int slots, typename Launch, typename WithOperands>
class RowInTile {
 public:
  static constexpr int places = slots;

  KILN_DEVICE RowInTile(const Launch& launch, const WithOperands& with_operands)
      : launch_(launch), with_operands_(with_operands) {
    // A thread past the last row repeats it, since the others need it for their shuffles.
    const unsigned held = min(launch.row_in_block(), tile_rows() - 1);
    exists_ = held == launch.row_in_block();
    start_.set(launch.rows, first_row() + held);
    first_in_tile_ = held * launch.length + launch.thread_in_row();
    with_operands([&](auto&&... operands) KILN_INLINE { (fetch(operands), ...); });
    __syncthreads();
  }

  /// The sum, over the row, of the accumulators that `term` returns.
  template <typename Term>
  KILN_DEVICE auto reduce(const Term& term) const {
    return with_operands_([&](auto&&... operands) KILN_INLINE {
      decltype(term(0, 0, operands.value(0, 0)...)) total{};
#pragma unroll
      for (int slot = 0; slot < slots; ++slot) {
        (load(operands, slot), ...);
        const auto more = total + term(slot, column(slot), operands.value(slot, 0)...);
        if (has_place(slot)) total = more;
      }
      sum_within_warp(total, launch_.threads);
      return total;
    });
  }

  /// `body` must assign every output.
  template <typename Body>
  KILN_DEVICE void store(const Body& body) const {
    with_operands_([&](auto&&... operands) KILN_INLINE {
      if (exists_) {
#pragma unroll
        for (int slot = 0; slot < slots; ++slot) {
          (load(operands, slot), ...);
          body(slot, column(slot), operands.value(slot, 0)...);
          if (has_place(slot)) (put(operands, slot), ...);
        }
      }
      __syncthreads();
      (flush(operands), ...);
    });
  }

 private:
  using Index = typename Launch::Index;
  using Vector = Pack<unsigned, 4>;
  static constexpr int block_threads = 256;

  KILN_DEVICE Index first_row() const { return blockIdx.x * launch_.rows_a_block; }
  KILN_DEVICE unsigned tile_rows() const {
    return min(launch_.rows_a_block, launch_.row_count - first_row());
  }
  KILN_DEVICE unsigned column(int slot) const {
    return launch_.thread_in_row() + slot * unsigned(launch_.threads);
  }
  KILN_DEVICE bool has_place(int slot) const {
    return slot < slots - 2 || column(slot) < launch_.length;
  }
  /// From the thread's first column. A place past the end of the row repeats that one.
  KILN_DEVICE int distance(int slot) const {
    return has_place(slot) ? slot * int(launch_.threads) : 0;
  }
  KILN_DEVICE Site<Index> site(int slot) const {
    const Index held = launch_.thread_in_row() + distance(slot);
    return {start_.on, launch_.rows.lane_step, held, launch_.rows.lane_step};
  }

  /// The block's rows of one operand, as they lie in memory.
  template <typename Element, int track>
  KILN_DEVICE static Element* tile() {
    __shared__ Vector vectors[block_threads * slots * sizeof(Element) / 16];
    return reinterpret_cast<Element*>(vectors);
  }

  template <typename Element, int track, Access access>
  KILN_DEVICE void load(Input<Element, track, access, 1, slots>& input, int slot) const {
    if constexpr (access == Access::vector) {
      input.packs[slot].lane[0] = (tile<Element, track>() + first_in_tile_)[distance(slot)];
    } else {
      input.load(slot, site(slot));
    }
  }
  template <typename Element, int track, Access access>
  KILN_DEVICE void load(Output<Element, track, access, 1, slots>&, int) const {}

  template <typename Element, int track, Access access>
  KILN_DEVICE void put(Input<Element, track, access, 1, slots>&, int) const {}
  template <typename Element, int track, Access access>
  KILN_DEVICE void put(Output<Element, track, access, 1, slots>& output, int slot) const {
    if constexpr (access == Access::vector) {
      (tile<Element, track>() + first_in_tile_)[distance(slot)] = output.value(slot, 0);
    } else {
      output.store(slot, site(slot));
    }
  }

  /// The last vector may pass the array's end, but never the aligned 16 bytes that hold it.
  template <typename Element, int track, Access access>
  KILN_DEVICE void fetch(Input<Element, track, access, 1, slots>& input) const {
    if constexpr (access == Access::vector) {
      constexpr int rounds = (slots * sizeof(Element) + 15) / 16;
      const auto* const from =
          reinterpret_cast<const Vector*>(input.data + first_row() * launch_.length);
      const unsigned last =
          (tile_rows() * unsigned(launch_.length) * unsigned(sizeof(Element)) - 1) / 16;
      Vector vectors[rounds];
      const auto at = [&](int round) KILN_INLINE { return threadIdx.x + round * block_threads; };
      repeat<rounds>([&](int round) KILN_INLINE { vectors[round] = from[min(at(round), last)]; });
      repeat<rounds>([&](int round) KILN_INLINE {
        if (at(round) <= last)
          reinterpret_cast<Vector*>(tile<Element, track>())[at(round)] = vectors[round];
      });
    }
  }
  template <typename Element, int track, Access access>
  KILN_DEVICE void fetch(Output<Element, track, access, 1, slots>&) const {}

  template <typename Element, int track, Access access>
  KILN_DEVICE void flush(Input<Element, track, access, 1, slots>&) const {}
  template <typename Element, int track, Access access>
  KILN_DEVICE void flush(Output<Element, track, access, 1, slots>& output) const {
    if constexpr (access == Access::vector) {
      constexpr unsigned width = 16 / sizeof(Element);
      Element* const to = output.data + first_row() * launch_.length;
      const Element* const from = tile<Element, track>();
      const unsigned elements = tile_rows() * unsigned(launch_.length);
      const unsigned whole = elements / width * width;
      repeat<(slots + width - 1) / width>([&](int round) KILN_INLINE {
        const unsigned at = (threadIdx.x + round * block_threads) * width;
        if (at < whole) copy_pack<unsigned, 4>(to + at, from + at);
      });
      const unsigned leftover = whole + threadIdx.x;
      if (leftover < elements) to[leftover] = from[leftover];
    }
  }

  const Launch& launch_;
  const WithOperands& with_operands_;
  Point<Index, Launch::tracks> start_;
  bool exists_;
  unsigned first_in_tile_;
};

template <int slots, typename Launch, typename WithOperands>
KILN_DEVICE auto row_in_tile(const Launch& launch, const WithOperands& with_operands) {
  return RowInTile<slots, Launch, WithOperands>(launch, with_operands);
}

}  // namespace kiln
