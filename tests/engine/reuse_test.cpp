// Nothing is compiled twice.
#include "tests/support/engine.hpp"

namespace kiln::test {

TEST_CASE("a new size of the same layout class compiles nothing, and nor does a new engine") {
  const TemporaryFolder cache;
  const auto run = [](const Engine& runner, std::int64_t rows, std::int64_t columns) {
    const Kernel add = runner.elementwise({"add", "T x, T y", "T z", "z = x + y"});
    const Kernel sum = runner.reduction(sum_definition());
    const Array x = runner.upload(std::vector<float>(rows * columns, 1), {rows, columns});
    const Array odd = x.reshape({-1}).slice(0, {.stop = -1});
    CHECK(sum(add(odd, 1)).item().as<std::int64_t>() == 2 * odd.size());
    CHECK(sum(add(x, x.index({0})), axis(1)).index({-1}).item().as<std::int64_t>() == 2 * columns);
    CHECK(sum(x, axis(0)).index({-1}).item().as<std::int64_t>() == rows);
  };
  const Engine first({.cache_dir = cache.path()});
  run(first, 100, 1000);
  CHECK(first.stats().compiles == 4);  // Whole arrays and rows share one.
  run(first, 37, 4096);
  run(first, 1001, 644);
  CHECK(first.stats().compiles == 4);

  const Engine second({.cache_dir = cache.path()});
  run(second, 300, 300);
  CHECK(second.stats().compiles == 0);
  CHECK(second.stats().disk_hits == 4);
}

}  // namespace kiln::test
