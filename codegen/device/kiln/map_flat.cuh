// The flat schedule: threads take packs in the output's memory order.
#pragma once

#include <kiln/operands.cuh>

namespace kiln {

template <typename Index, int rank, int tracks>
struct FlatLaunch {
  Walk<Index, rank, tracks> walk;
  Index begin, end;  ///< The flat indices that whole packs cover.
  Index leftovers;   ///< How many elements lie before and after them.
};

/// Where a pack lies on each track. Unlike a Site, it may cross the end of a row.
template <typename Index, int rank, int tracks>
struct FlatSite {
  const Walk<Index, rank, tracks>& walk;
  Index flat;

  KILN_DEVICE Index step(int track) const { return walk.lane_step[track]; }
  KILN_DEVICE Index offset(int track, int lane = 0) const {
    return walk.offset(track, flat + lane);
  }
};

template <typename Where, typename... Operands>
KILN_DEVICE void load_pack(int slot, const Where& site, Operands&... operands) {
  (operands.load(slot, site), ...);
}

template <int lanes, int... slot, typename Index, int rank, int tracks, typename Body,
          typename... Operands>
KILN_DEVICE void map_flat(Indices<slot...>, const FlatLaunch<Index, rank, tracks>& launch,
                          const Body& body, Operands&&... operands) {
  using Where = FlatSite<Index, rank, tracks>;
  const Index step = blockDim.x * lanes;
  const Index first =
      launch.begin + blockIdx.x * step * Index(sizeof...(slot)) + threadIdx.x * lanes;

  if (first < launch.end) {
    // A slot past the end loads the first pack again, which costs less than a branch.
    const bool has[] = {(slot == 0 || first + slot * step < launch.end)...};
    (load_pack(slot, Where{launch.walk, has[slot] ? first + slot * step : first}, operands...),
     ...);
    ((has[slot] ? map_pack(body, slot, Where{launch.walk, first + slot * step}, Upto<lanes>{},
                           operands...)
                : void()),
     ...);
  }

  if constexpr (lanes > 1) {
    if (blockIdx.x == 0 && threadIdx.x < launch.leftovers) {
      const Index skipped = threadIdx.x < launch.begin ? 0 : launch.end - launch.begin;
      const Where site{launch.walk, threadIdx.x + skipped};
      (operands.load_one(site), ...);
      body(operands.value(0, 0)...);
      (operands.store_one(site), ...);
    }
  }
}

}  // namespace kiln
