#include "codegen/layout.hpp"

#include <algorithm>
#include <cstring>
#include <random>
#include <set>

#include "codegen/launch_words.hpp"
#include "codegen/overlap.hpp"
#include "tests/support/catch.hpp"

namespace kiln::codegen {
namespace {

/// `axes` are fastest first, and the first of two tracks leads.
Layout simplified(std::vector<Axis> axes) {
  Layout layout{{{4}, {4}}, std::move(axes)};
  follow_memory_order(layout, std::array{0, 1});
  return layout;
}

std::set<std::int64_t> bytes_of(const Operand& array) {
  std::set<std::int64_t> bytes;
  for (std::int64_t at = 0; at < array.shape[0] * array.shape[1] * size_of(array.dtype); ++at) {
    const std::int64_t element = at / size_of(array.dtype);
    bytes.insert(static_cast<std::int64_t>(array.address) + at % size_of(array.dtype) +
                 element / array.shape[1] * array.strides[0] +
                 element % array.shape[1] * array.strides[1]);
  }
  return bytes;
}

}  // namespace

TEST_CASE("axes are sorted by stride, and neighbours merge") {
  CHECK(simplified({{128, {1, 1}}, {1, {7, 9}}, {32, {128, 0}}, {64, {4096, 0}}}).axes ==
        std::vector<Axis>{{128, {1, 1}}, {2048, {128, 0}}});
  CHECK(simplified({{5, {3, 3}}, {3, {1, 1}}}).axes == std::vector<Axis>{{15, {1, 1}}});
  CHECK(simplified({{5, {1, 1}, true}, {3, {5, 5}}}).rank() == 2);
  // The second track decides where the first is broadcast.
  CHECK(simplified({{5, {0, 3}}, {3, {1, 1}}}).axes.front().extent == 3);
}

TEST_CASE("an axis that runs backwards is walked from its end") {
  const Layout layout = simplified({{10, {-1, 2}}});
  CHECK(layout.axes == std::vector<Axis>{{10, {1, -2}}});
  CHECK(layout.tracks[0].origin == -9);
  CHECK(layout.tracks[1].origin == 18);
}

TEST_CASE("indices are wide if a count or an offset needs it") {
  CHECK_FALSE(simplified({{1 << 30, {1, 1}}}).needs_wide_indices());
  CHECK(simplified({{1 << 30, {1, -2}}}).needs_wide_indices());
  CHECK(simplified({{1 << 16, {1, 0}}, {1 << 16, {0, 1}}}).needs_wide_indices());
}

TEST_CASE("dividing by multiplying is exact") {
  constexpr std::uint64_t top = (1U << 31) - 1;
  for (const std::uint64_t divisor :
       std::initializer_list<std::uint64_t>{1, 2, 3, 7, 641, 65537, 1 << 30, top}) {
    LaunchWords words(false);
    words.add_divider(static_cast<std::int64_t>(divisor));
    std::uint32_t divider[3];
    std::memcpy(divider, words.bytes().data(), sizeof divider);
    for (const std::uint64_t value : {divisor - 1, divisor, top / divisor * divisor - 1, top}) {
      CHECK(((value * divider[1] >> 32) + value) >> divider[2] == value / divisor);
    }
  }
}

TEST_CASE("arrays overlap only if they share a byte") {
  std::mt19937 random;
  const auto below = [&](int limit) { return static_cast<std::int64_t>(random() % limit); };
  const auto draw = [&] {
    const DType dtype = below(2) == 0 ? DType::uint8 : DType::float32;
    const std::int64_t size = size_of(dtype);
    return Operand{dtype,
                   false,
                   {1 + below(4), 1 + below(4)},
                   {size * (below(25) - 12), size * (below(7) - 3)},
                   static_cast<std::uintptr_t>(1024 + size * below(12))};
  };
  int disagreements = 0;
  for (int round = 0; round < 3000; ++round) {
    const Operand a = draw();
    const Operand b = draw();
    const bool expected = std::ranges::any_of(
        bytes_of(a), [other = bytes_of(b)](auto byte) { return other.contains(byte); });
    disagreements += overlaps(a, b) != expected;
  }
  CHECK(disagreements == 0);
  CHECK_FALSE(overlaps({DType::uint8, false, {1 << 20, 500}, {1000, 1}, 0},
                       {DType::uint8, false, {1 << 20, 500}, {1000, 1}, 500}));
}

}  // namespace kiln::codegen
