#include <algorithm>
#include <cmath>
#include <random>

#include "tests/support/engine.hpp"

namespace kiln::test {

using Ints = std::vector<int>;

TEST_CASE("axes and keepdims follow NumPy") {
  const Kernel sum = engine().reduction(sum_definition());
  const Array x = counting<int>({2, 2, 3});
  CHECK(sum(x).shape().empty());
  CHECK(sum(x).item().as<int>() == 66);
  CHECK(sum(x, axis(-1)).to_vector<int>() == Ints{3, 12, 21, 30});
  CHECK(sum(x, axes({2, 0})).to_vector<int>() == Ints{24, 42});
  CHECK(sum(x, axis(1), keepdims()).shape() == Dims{2, 1, 3});
  CHECK(sum(x, axes({})).to_vector<int>() == x.to_vector<int>());
  CHECK(sum(counting<int>({}, 7)).item().as<int>() == 7);
  check_fails(ErrorKind::axis, {"sum", "axis 3"}, [&] { sum(x, axis(3)); });
  check_fails(ErrorKind::value, {"sum", "twice"}, [&] { sum(x, axes({0, -3})); });
  check_fails(ErrorKind::value, {"sum", "'y' has shape [2]"},
              [&] { sum(x, counting<int>({2}), axis(0)); });
}

TEST_CASE("extremes of negated integers keep the negation") {
  const Kernel lowest =
      engine().reduction({"lowest", "T x", "T y", "T(-x)", "a < b ? a : b", "y = a", "32767", "T"});
  const Kernel middle = engine().elementwise(
      {"middle", "T x", "T y",
       "T a = x - 9, b = -x, c = 1 - 2 * x; a = a > b ? a : b; y = a > c ? a : c"});
  const auto check = [&]<typename T>(T) {
    CHECK(lowest(counting<T>({32000}, 1)).item().template as<int>() == -32000);
    CHECK(middle(counting<T>({3}, 2)).template to_vector<T>() == std::vector<T>{-2, -3, -4});
  };
  check(std::int16_t{});
  check(std::int32_t{});
}

TEST_CASE("an empty axis gives the post-map of the identity, and is an error without one") {
  ReductionDefinition definition = sum_definition();
  definition.post_map_expr = "y = a + 6";
  const Array empty = counting<int>({0, 5000});
  CHECK(engine().reduction(definition)(empty, axis(0)).to_vector<int>() == Ints(5000, 6));
  definition.identity = "";
  const Kernel bare = engine().reduction(definition);
  CHECK(bare(empty, axis(1)).shape() == Dims{0});
  check_fails(ErrorKind::value, {"sum", "identity"}, [&] { bare(empty, axis(0)); });
}

TEST_CASE("narrow outputs accumulate in 32 bits") {
  ReductionDefinition mean = sum_definition();
  mean.post_map_expr = "y = a / _in_ind.size()";
  for (const DType dtype : {DType::uint8, DType::float16}) {
    const Array x = engine().empty({30'000}, dtype);
    x.fill(100);
    CHECK(engine().reduction(mean)(x).item().as<int>() == 100);
  }
}

TEST_CASE("float32 sums stay accurate, and give the same bits every time") {
  std::mt19937 random;
  std::vector<float> values(1'600'000);
  std::ranges::generate(values, [&] { return 0.1F + static_cast<float>(random() % 2) * 0.001F; });
  const Kernel sum = engine().reduction(sum_definition());
  for (const int along : {0, 1}) {
    const Array x = engine().upload(values, along == 0 ? Dims{200'000, 8} : Dims{8, 200'000});
    double exact = 0;
    for (std::size_t at = 0; at < 200'000; ++at) exact += values[along == 0 ? 8 * at : at];
    const std::vector<float> first = sum(x, axis(along)).to_vector<float>();
    CHECK(std::abs(first[0] / exact - 1) < 1e-6);
    for (int run = 0; run < 5; ++run) CHECK(sum(x, axis(along)).to_vector<float>() == first);
  }
}

TEST_CASE("an accumulator may be large, with constructors of its own") {
  const Kernel histogram =
      engine().reduction({.name = "histogram",
                          .in_params = "int32 x",
                          .out_params = "int32 low, int32 high",
                          .map_expr = "Bins(x)",
                          .reduce_expr = "merged(a, b)",
                          .post_map_expr = "low = a.count[0], high = a.count[60]",
                          .reduce_type = "Bins",
                          .preamble = R"(
         struct Bins {
           int count[61];
           explicit Bins(int x) { for (int k = 0; k < 61; ++k) count[k] = x % 61 == k; }
           Bins(const Bins& other) { for (int k = 0; k < 61; ++k) count[k] = other.count[k]; }
         };
         Bins merged(Bins p, const Bins& q) { for (int k = 0; k < 61; ++k) p.count[k] += q.count[k]; return p; })"});
  const auto [low, high] = histogram.call<2>(counting<int>({61 * 1000 + 1}));
  CHECK(low.item().as<int>() == 1001);
  CHECK(high.item().as<int>() == 1000);
}

TEST_CASE("the preamble may make macros of ordinary names") {
  ReductionDefinition definition = sum_definition();
  definition.preamble =
      "#define rows 1\n#define value 2\n#define offset 3\n#define vector 4\n#define run 5";
  definition.post_map_expr = "y = a + rows + value + offset + vector + run";
  CHECK(engine().reduction(definition)(counting<int>({4})).item().as<int>() == 21);
}

TEST_CASE("a reduction may write into its own input") {
  const Array x = counting<int>({3, 3});
  engine().reduction(sum_definition())(x, x.index({2}), axis(1));
  CHECK(x.index({2}).to_vector<int>() == Ints{3, 12, 21});
}

TEST_CASE("split reductions on two streams do not share scratch") {
  const Kernel sum = engine().reduction(sum_definition());
  const Stream streams[] = {engine().create_stream(true), engine().create_stream(true)};
  const Array inputs[] = {counting<std::int64_t>({300'000}), counting<std::int64_t>({300'000}, 1)};
  std::vector<Array> sums(20);
  for (std::size_t at = 0; at < sums.size(); ++at)
    sums[at] = sum(inputs[at % 2], on(streams[at % 2]));
  for (std::size_t at = 0; at < sums.size(); ++at) {
    CHECK(sums[at].item().as<std::int64_t>() == (at % 2 == 0 ? 44'999'850'000 : 45'000'150'000));
  }
}

}  // namespace kiln::test
