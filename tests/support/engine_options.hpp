#pragma once

#include <kiln/options.hpp>

#include "tests/support/temporary_folder.hpp"

namespace kiln::test {

/// Options with a cache that lasts for this run of the suite, or else the one in KILN_TEST_CACHE.
inline EngineOptions test_options() {
  if (const char* const kept = std::getenv("KILN_TEST_CACHE")) return {.cache_dir = kept};
  static const TemporaryFolder cache;
  return {.cache_dir = cache.path()};
}

}  // namespace kiln::test
