#pragma once

#include <chrono>

#include "tests/support/temporary_folder.hpp"

namespace kiln::cache_bench {

using ScratchFolder = test::TemporaryFolder;

template <typename Work>
double seconds_of(Work work) {
  const auto start = std::chrono::steady_clock::now();
  work();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

}  // namespace kiln::cache_bench
