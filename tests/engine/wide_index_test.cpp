// Arrays that 32-bit indices cannot reach.
#include "tests/support/engine.hpp"

namespace kiln::test {

TEST_CASE("more than 2^31 elements", "[large]") {
  constexpr std::int64_t count = (std::int64_t{1} << 31) + 4099;
  const Array x = engine().empty({count}, DType::int8);
  map_kernel("", "int8 y", "y = (i & 3) + (i >> 31)")(x);
  CHECK(x.index({(1LL << 31) - 1}).item().as<int>() == 3);
  CHECK(x.index({-1}).item().as<int>() == 3);

  ReductionDefinition sum = sum_definition();
  sum.out_params = "int64 y";
  CHECK(engine().reduction(sum)(x).item().as<std::int64_t>() == count / 4 * 6 + 3 + 4099);
}

TEST_CASE("few elements, more than 2^32 bytes apart") {
  constexpr std::int64_t row = std::int64_t{1} << 26;
  const Array spread = engine().empty({65, row}, DType::uint8).slice(1, {.stop = 300});
  const Array values = counting<std::uint8_t>({300, 65}).transpose();
  spread.copy_from(values);
  const Array reversed = spread.slice(0, {.step = -1});
  CHECK(reversed.to_vector<std::uint8_t>() ==
        values.slice(0, {.step = -1}).to_vector<std::uint8_t>());

  ReductionDefinition definition = sum_definition();
  definition.out_params = "int32 y";
  const Kernel sum = engine().reduction(definition);
  for (const int along : {0, 1}) {
    CHECK(sum(spread, axis(along)).to_vector<int>() == sum(values, axis(along)).to_vector<int>());
  }
}

TEST_CASE("folded columns, more than 2^32 bytes apart") {
  const Array spread = engine().empty({401, 1'600'000, 7}, DType::uint8).slice(1, {.stop = 43});
  const Array values = counting<std::uint8_t>({401, 43, 7});
  spread.copy_from(values);

  ReductionDefinition definition = sum_definition();
  definition.out_params = "int32 y";
  const Kernel sum = engine().reduction(definition);
  CallOptions options;
  options.axes = {0, 2};
  const ArgumentSpec spec{DType::uint8, spread.shape(), spread.strides()};
  CHECK(sum.plan(std::array{spec}, options).variant.find("wide folded") != std::string::npos);
  CHECK(sum(spread, axes({0, 2})).to_vector<int>() == sum(values, axes({0, 2})).to_vector<int>());
}

}  // namespace kiln::test
