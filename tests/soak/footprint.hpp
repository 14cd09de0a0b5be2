#pragma once

#include <functional>
#include <string_view>

namespace kiln::test {

/// Runs `round` for a warm-up, in which caches fill, and then `rounds` times more. Checks that the
/// process then never holds much more than it did in the warm-up: of the heap, of resident memory,
/// of open files, and on a GPU of its pool and its memory. Prints the growth of each.
void check_stays_flat(std::string_view name, int warm_up_rounds, int rounds,
                      const std::function<void()>& round);

}  // namespace kiln::test
