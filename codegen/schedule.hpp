// Schedules: pure functions from a layout and a device's size to code and a launch.
#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "codegen/launch_words.hpp"
#include "codegen/layout.hpp"
#include "codegen/variant.hpp"

namespace kiln::codegen {

inline constexpr int block_threads = 256;
/// The widest load or store.
inline constexpr int vector_bytes = 16;
/// The unit in which the L2 cache is written. Writing part of one costs it far more than a whole.
inline constexpr int sector_bytes = 32;
/// What an H100 fetches from memory at once.
inline constexpr std::int64_t line_bytes = 64;
/// A layout with more axes than this after merging runs on the general variant.
inline constexpr int max_tuned_rank = 6;

/// A stream's memory for split reductions: a counter for each group of blocks, then partial
/// results.
inline constexpr std::int64_t scratch_groups = 4096;
inline constexpr std::int64_t scratch_counter_bytes = scratch_groups * 4;
inline constexpr std::int64_t scratch_bytes = 8 << 20;

struct ScheduleRequest {
  Layout layout;  ///< Already in memory order, and merged.
  int multiprocessors = 1;
  int resident_blocks = 1;  ///< On each of them.
  bool general = false;     ///< Wants the variant that is right for every layout.
  /// The code indexes arrays by position, which coalesces only if threads take adjacent elements.
  bool indexes_by_position = false;
  /// A reduction to one value has side effects, so no spare slot or lane may repeat a term.
  bool maps_once = false;
  /// The code sees its thread: element `i` runs on thread `i`, in blocks of this size.
  std::optional<int> pinned_block_size;
};

struct TrackAccess {
  Access access = Access::vector;
  Fetch fetch{};
};

struct Schedule {
  Blocking blocking;
  std::vector<TrackAccess> accesses;  ///< One for each track.
  /// The kernel's launch struct, then the view of each staged track.
  std::vector<LaunchWords> structs;
  std::int64_t blocks = 1;
  int splits = 1;  ///< Blocks that share each output of a reduction. More than one needs scratch.
  int threads = block_threads;
  std::string_view reason;
};

Schedule schedule_flat(const ScheduleRequest& request);
/// Nothing if the flat schedule already reads every operand well.
std::optional<Schedule> schedule_tiled(const ScheduleRequest& request);
Schedule schedule_reduction(const ScheduleRequest& request);

}  // namespace kiln::codegen
