#pragma once

#include <sched.h>

#include <algorithm>
#include <thread>

namespace kiln::detail {

/// A batch job is often confined to a few of its machine's cores.
inline unsigned usable_cores() {
  cpu_set_t cores;
  if (sched_getaffinity(0, sizeof cores, &cores) == 0) return CPU_COUNT(&cores);
  return std::max(std::thread::hardware_concurrency(), 1U);
}

}  // namespace kiln::detail
