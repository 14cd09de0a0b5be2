#pragma once

#include <kiln/options.hpp>

#include "tests/support/temporary_folder.hpp"

namespace kiln::test {

/// Options with a cache that lasts for this run of the suite.
inline EngineOptions test_options() {
  static const TemporaryFolder cache;
  return {.cache_dir = cache.path()};
}

/// The same, unless KILN_TEST_CACHE names a cache to share with other runs.
inline EngineOptions shared_test_options() {
  const char* const shared = std::getenv("KILN_TEST_CACHE");
  return shared != nullptr ? EngineOptions{.cache_dir = shared} : test_options();
}

}  // namespace kiln::test
