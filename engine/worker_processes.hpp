#pragma once

#include <cstddef>
#include <functional>

namespace kiln::detail {

/// Shares out `count` jobs among this process and up to `processes - 1` forked ones, for the sake
/// of what the jobs leave in files. A job is lost if its process dies.
///
/// `job` must not throw, and returns a tally; the result is the sum of the children's tallies.
/// `on_progress` runs in this process, and is told how many jobs are done in all.
std::size_t share_among_processes(std::size_t count, std::size_t processes,
                                  const std::function<std::size_t(std::size_t index)>& job,
                                  const std::function<void(std::size_t done)>& on_progress);

}  // namespace kiln::detail
