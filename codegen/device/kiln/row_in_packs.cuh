// Rows that go straight from memory to registers, as packs.
#pragma once

#include <kiln/rowwise.cuh>

namespace kiln {

/// Leaves in each thread of a block the sum of its warps' totals. Each `Pass` has memory of its
/// own, which saves a second barrier.
template <typename Pass, typename Total>
KILN_DEVICE void sum_across_warps(Total& total) {
  __shared__ unsigned long long partials[32][(sizeof(Total) + 7) / 8];
  const unsigned lane = threadIdx.x % 32;
  if (lane == 0) *reinterpret_cast<Total*>(partials[threadIdx.x / 32]) = total;
  __syncthreads();
  total = lane < blockDim.x / 32 ? *reinterpret_cast<Total*>(partials[lane]) : Total{};
  sum_within_warp(total, 32);
}

/// One thread's part of a row. A `ragged` row has elements before and after its aligned packs. They
/// are dealt out singly, as the threads' last place, so that no pack needs a mask for its lanes.
template <int lanes, int slots, bool ragged, typename Launch, typename WithOperands>
class RowInPacks {
 public:
  static constexpr int places = lanes * slots + ragged;

  KILN_DEVICE RowInPacks(const Launch& launch, const WithOperands& with_operands)
      : launch_(launch), with_operands_(with_operands) {
    const Index row = blockIdx.x * launch.rows_a_block + launch.row_in_block();
    // A thread past the last row repeats it, since the others need it for their shuffles.
    const Index held = min(row, launch.row_count - 1);
    exists_ = row == held;
    start_.set(launch.rows, held);
    const int thread = launch.thread_in_row(), length = launch.length;
    const int head = ragged ? (0 - held * launch.length) % lanes : 0;
    const int packed = ragged ? (length - head) & -lanes : length;
    first_column_ = head + thread * lanes;
    last_pack_ = head + packed - lanes;
    has_single_ = thread < length - packed;
    single_ = thread >= head && has_single_ ? thread + packed : thread;
  }

  /// The sum, over the row, of the accumulators that `term` returns.
  template <typename Term>
  KILN_DEVICE auto reduce(const Term& term) {
    auto total = with_operands_([&](auto&&... singles) KILN_INLINE {
      // Asked for after the packs, they would cost a second wait for memory.
      if constexpr (ragged) (singles.load_one(site(single_)), ...);
      const auto packs = sum_packs(term);
      if constexpr (ragged) {
        const auto more = packs + term(places - 1, single_, singles.value(0, 0)...);
        if (has_single_) return more;
      }
      return packs;
    });
    sum_within_warp(total, launch_.threads);
    if (launch_.threads > 32) sum_across_warps<Term>(total);
    if (passes_++ == 0) prefetch();
    return total;
  }

  /// `body` must assign every output.
  template <typename Body>
  KILN_DEVICE void store(const Body& body) const {
    with_operands_([&](auto&&... operands) KILN_INLINE {
      constexpr bool has_spare_registers = lanes * slots <= 16;
      if constexpr (has_spare_registers) {
#pragma unroll
        for (int slot = 0; slot < slots; ++slot) (load(operands, slot), ...);
      }
#pragma unroll
      for (int slot = 0; slot < slots; ++slot) {
        if constexpr (!has_spare_registers) (load(operands, slot), ...);
#pragma unroll
        for (int lane = 0; lane < lanes; ++lane) {
          body(slot * lanes + lane, column(slot) + lane, operands.value(slot, lane)...);
        }
        if (exists_ && has_pack(slot)) (operands.store(slot, site(column(slot))), ...);
      }
    });
    if constexpr (ragged) {
      with_operands_([&](auto&&... operands) KILN_INLINE {
        (operands.load_one(site(single_)), ...);
        body(places - 1, single_, operands.value(0, 0)...);
        if (exists_ && has_single_) (operands.store_one(site(single_)), ...);
      });
    }
  }

 private:
  using Index = typename Launch::Index;

  KILN_DEVICE int column(int slot) const {
    return first_column_ + slot * lanes * int(launch_.threads);
  }
  KILN_DEVICE bool has_pack(int slot) const { return column(slot) <= last_pack_; }
  KILN_DEVICE Site<Index> site(int column) const {
    return {start_.on, launch_.rows.lane_step, Index(column), launch_.rows.lane_step};
  }

  /// A slot past the end of the row repeats the last pack, which costs less than a branch.
  template <typename Operand>
  KILN_DEVICE void load(Operand& operand, int slot) const {
    operand.load(slot, site(min(column(slot), last_pack_)));
  }

  template <typename Term>
  KILN_DEVICE auto sum_packs(const Term& term) const {
    return with_operands_([&](auto&&... operands) KILN_INLINE {
      using Total = decltype(term(0, 0, operands.value(0, 0)...));
#pragma unroll
      for (int slot = 0; slot < slots; ++slot) (load(operands, slot), ...);
      Total sum{};
#pragma unroll
      for (int slot = 0; slot < slots; ++slot) {
        Total pack{};
#pragma unroll
        for (int lane = 0; lane < lanes; ++lane) {
          pack =
              pack + term(slot * lanes + lane, column(slot) + lane, operands.value(slot, lane)...);
        }
        const Total more = sum + pack;
        if (has_pack(slot)) sum = more;
      }
      return sum;
    });
  }

  /// A block that has a multiprocessor to itself leaves the bus idle while it computes. So once its
  /// own row has arrived, it asks the L2 cache for that of the block which will take its place.
  KILN_DEVICE void prefetch() const {
    if constexpr (lanes * slots == 32) {
      const Index next = blockIdx.x + launch_.prefetch_distance;
      if (next == blockIdx.x || next >= launch_.row_count) return;
      with_operands_([&](auto&&... operands) KILN_INLINE { (prefetch(operands, next), ...); });
    }
  }
  template <typename Element, int track, Access access>
  KILN_DEVICE void prefetch(Output<Element, track, access, lanes, slots>&, Index) const {}
  template <typename Element, int track, Access access>
  KILN_DEVICE void prefetch(Input<Element, track, access, lanes, slots>& input, Index row) const {
#ifndef KILN_CPU
    const Index column = threadIdx.x * (128 / sizeof(Element));
    const Index offset = launch_.rows.offset(track, row) + column * launch_.rows.lane_step[track];
    if (column < launch_.length) {
      asm volatile("prefetch.global.L2 [%0];" ::"l"(input.data + as_signed(offset)));
    }
#endif
  }

  const Launch& launch_;
  const WithOperands& with_operands_;
  Point<Index, Launch::tracks> start_;
  bool exists_;
  int first_column_;
  int last_pack_;  ///< Its column.
  int single_;     ///< Its column.
  bool has_single_;
  int passes_ = 0;
};

template <int lanes, int slots, bool ragged, typename Launch, typename WithOperands>
KILN_DEVICE auto row_in_packs(const Launch& launch, const WithOperands& with_operands) {
  return RowInPacks<lanes, slots, ragged, Launch, WithOperands>(launch, with_operands);
}

}  // namespace kiln
