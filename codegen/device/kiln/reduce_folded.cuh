// The end of a folded reduction. Where an output's terms lie in short runs, or the outputs are few,
// a pack holds terms of several outputs. So each place in a piece of memory is first reduced as a
// column of its own, and the block then folds those columns into their outputs.
#pragma once

#include <kiln/reduce.cuh>

namespace kiln {

template <typename Index, int kept_rank, int reduced_rank, int slots, int tracks>
struct FoldedLaunch : ReduceLaunch<Index, kept_rank, reduced_rank, slots, tracks> {
  using Output = typename Kept<Index, kept_rank, tracks, true>::Owned;
  static constexpr bool folds = true;

  Kept<Index, kept_rank, tracks, true> outputs;
  Divider<Index> outputs_a_block;

  Walk<Index, 2, 1> columns;  ///< Of one output, from its first.
  Index column_count;
  Index columns_apart;  ///< From one output's first to the next one's.
  Index sharers;        ///< Threads that share an output's columns.
  Index first_sharer_distance;

  Leftovers<Index, reduced_rank + 1, tracks> last_rows;
};

/// The first threads of the block come with the totals of its columns, a pack each.
template <int... lane, typename Launch, typename Partial, typename Map, typename Combine,
          typename Finish, typename... Operands>
KILN_DEVICE void fold_columns(Indices<lane...>, const Launch& launch,
                              const Totals<Partial, sizeof...(lane)>& held, const Partial& identity,
                              const Map& map, const Combine& combine, const Finish& finish,
                              Operands&... operands) {
  using Index = typename Launch::Index;
  constexpr int lanes = sizeof...(lane);
  const unsigned outputs = launch.outputs_a_block.divisor;
  const unsigned sharer = launch.outputs_a_block.quotient(threadIdx.x);
  const unsigned output = threadIdx.x - sharer * outputs;
  const auto owned = launch.outputs.template own<1>(Index(blockIdx.x) * outputs + output);
  const Index first_pack = blockIdx.x * launch.fast_lanes.divisor;

  Totals<Partial, 1> total{{identity}};
#pragma unroll 1
  for (Index first = 0; first < launch.column_count; first += launch.sharers) {
    const Index taken = min(first + sharer, launch.column_count - 1);
    const unsigned column =
        (output - owned.slid) * launch.columns_apart + launch.columns.offset(0, taken);
    const unsigned holder = column / lanes;
    const Index place = column % lanes + launch.kept.template own<lanes>(first_pack + holder).slid;
    const auto pack = shift_down(held, holder - threadIdx.x, false);
    Partial picked = identity;
    ((place == lane ? void(picked = pack.at[lane]) : void()), ...);
    if (taken == first + sharer) total.at[0].merge(picked, combine);
  }
#pragma unroll 1
  for (Index term = sharer; term < launch.last_rows.count; term += launch.sharers) {
    launch.last_rows.add(total.at[0], owned, term, map, combine, operands...);
  }

  merge_sharers(total, {sharer, unsigned(launch.sharers), outputs}, launch.first_sharer_distance,
                false, combine, Upto<1>{});
  if (sharer == 0 && owned.repeats == 0) finish(total.at[0].value, owned, 0);
}

}  // namespace kiln
