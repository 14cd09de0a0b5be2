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
  KILN_DEVICE Index offset(int track, int lane = 0) const { return walk.offset(track, flat + lane); }
};

template <int lanes, int slots, typename Index, int rank, int tracks, typename Body,
          typename... Operands>
KILN_DEVICE void map_flat(const FlatLaunch<Index, rank, tracks>& launch, const Body& body,
                          Operands&&... operands) {
  using Where = FlatSite<Index, rank, tracks>;
  const Index slot_step = blockDim.x * lanes;
  const Index first = launch.begin + blockIdx.x * slot_step * slots + threadIdx.x * lanes;

  if (first < launch.end) {
    repeat<slots>([&](int slot) KILN_INLINE {
      // A slot past the end repeats the last pack, which costs less than a branch.
      const Where site{launch.walk, slot == 0 ? first : min(first + slot * slot_step, launch.end - lanes)};
      (operands.load(slot, site), ...);
    });
    repeat<slots>([&](int slot) KILN_INLINE {
      const Where site{launch.walk, first + slot * slot_step};
      if (site.flat >= launch.end) return;
      repeat<lanes>([&](int lane) KILN_INLINE { body(operands.value(slot, lane)...); });
      (operands.store(slot, site), ...);
    });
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
