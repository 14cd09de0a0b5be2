#pragma once

#include <algorithm>

#include "codegen/schedule.hpp"

namespace kiln::codegen {

inline constexpr int most_row_threads = 1024;
/// Elements that a thread holds. With that many threads, each has only 64 registers.
inline constexpr int most_row_places = 32;

/// The longest row of such elements that fits in a block's registers.
constexpr std::int64_t longest_held_row(int element_size) {
  return std::int64_t{most_row_threads} * most_row_places * 4 / std::max(element_size, 4);
}

/// For a map whose code reduces along the rows. The layout is as the call gave it, and its fastest
/// axis is the row.
Schedule schedule_rowwise(const ScheduleRequest& request);

}  // namespace kiln::codegen
