// Each reduction schedule, against the general variant and against plain loops on the host.
#include "tests/engine/views.hpp"

namespace kiln::test {
namespace {

struct Case {
  DType dtype;
  Dims shape;
  Dims axes;
  Placement placement{};
  Dims weight_shape{};  ///< Of a second input.
  Placement weight_placement{};
  Placement output_placement{};
  bool with_positions = false;  ///< Weighs by `_J` and `_i` too, and has no identity.
};

/// Adds to the old output, and so shows a post-map that ran twice.
ReductionDefinition weighing(bool with_positions) {
  return {.name = "weigh",
          .in_params = "T x, T w",
          .out_params = "int32 y",
          .map_expr = with_positions ? "x * w + x * (_J % 7) + _i % 3" : "x * w",
          .reduce_expr = "a + b",
          .post_map_expr = "y += a",
          .identity = with_positions ? "" : "0"};
}

void reduce_on_host(const Case& test, const Mirrored& x, const Mirrored& w, const Mirrored& y) {
  for_each_element(test.shape, [&](const Dims& at, std::int64_t) {
    std::int64_t positions[2] = {};
    for (int axis = 0; axis < at.size(); ++axis) {
      std::int64_t& position = positions[std::ranges::count(test.axes, axis)];
      position = position * test.shape[axis] + at[axis];
    }
    const auto [kept, reduced] = positions;
    const std::int64_t extra = test.with_positions ? x.get(at) * (reduced % 7) + kept % 3 : 0;
    y.set(at, y.get(at) + x.get(at) * w.get(at) + extra);
  });
}

/// The layout must reach the variant that it is there to test.
Plan check_reduction(std::string_view variant, const Case& test) {
  CallOptions options;
  options.axes = test.axes;
  options.keepdims = true;
  Dims result_shape = test.shape;
  for (const std::int64_t axis : test.axes) result_shape[static_cast<int>(axis)] = 1;

  std::mt19937_64 random;
  const Mirrored x(test.dtype, test.shape, test.placement, random);
  const Mirrored w(test.dtype, test.weight_shape, test.weight_placement, random);
  const Mirrored y(DType::int32, result_shape, test.output_placement, random);
  Plan tuned;
  for (const Engine* const runner : {&general_engine(), &engine()}) {
    const Kernel kernel = runner->reduction(weighing(test.with_positions));
    tuned = kernel.plan(std::array{x.spec(), w.spec(), y.spec()}, options);
    INFO(tuned.variant << " on " << to_string(test.shape) << " over " << to_string(test.axes));
    kernel.launch(std::array<Argument, 3>{x.device, w.device, y.device}, options);
    reduce_on_host(test, x, w, y);
    CHECK(y.device_matches_host());
    check_compiles_for_gpus(kernel, tuned);
  }
  CHECK(tuned.variant == std::string(variant) + ", int32 memory");
  return tuned;
}

constexpr DType u8 = DType::uint8;
constexpr DType f16 = DType::float16;
constexpr DType f32 = DType::float32;

}  // namespace

TEST_CASE("the rows schedule") {
  const Plan whole =
      check_reduction("rows 4x2x1 rank 1+1: float32 vector, float32 vector",
                      {.dtype = f32, .shape = {50003}, .axes = {0}, .weight_shape = {50003}});
  CHECK(whole.grid.y > 1);
  check_reduction("rows 1x1x1 rank 1+2 unsplit: float32 vector, float32 vector",
                  {.dtype = f32, .shape = {5, 300, 7}, .axes = {1}});
  check_reduction("rows 16x2x1 rank 1+1: uint8 shifted, uint8 shifted",
                  {.dtype = u8,
                   .shape = {21, 1003},
                   .axes = {1},
                   .placement = {.offset = 3},
                   .weight_shape = {1003},
                   .weight_placement = {.offset = 1},
                   .with_positions = true});
  check_reduction("rows 1x4x2 rank 1+1 unsplit: float32 vector, float32 vector",
                  {.dtype = f32, .shape = {6001, 3}, .axes = {1}, .weight_shape = {3}});
  check_reduction(
      "rows 8x4x1 rank 2+1: float16 vector, float16 splat",
      {.dtype = f16, .shape = {59, 5, 8, 9}, .axes = {0, 2, 3}, .weight_shape = {5, 1, 1}});
  check_reduction("rows 1x16x1 rank 3+1: float32 vector, float32 vector",
                  {.dtype = f32,
                   .shape = {150, 131},
                   .axes = {0, 1},
                   .weight_shape = {150, 131},
                   .weight_placement = {.order = {1, 0}}});
}

TEST_CASE("slots follow the short fast axis of a second input") {
  check_reduction("rows 1x16x1 rank 3+1: float32 vector, float32 vector",
                  {.dtype = f32,
                   .shape = {6, 9001},
                   .axes = {0, 1},
                   .weight_shape = {6, 9001},
                   .weight_placement = {.order = {1, 0}}});
}

TEST_CASE("slots span short axes whole") {
  check_reduction("rows 1x8x1 rank 2+2 unsplit: float32 vector, float32 vector",
                  {.dtype = f32, .shape = {70, 3, 61, 3}, .axes = {1, 3}, .with_positions = true});
}

TEST_CASE("outputs return along a long rival axis") {
  check_reduction(
      "columns 1x2x4 rank 1+4 unsplit: float32 vector, float32 vector",
      {.dtype = f32, .shape = {2, 101, 1031}, .axes = {0}, .placement = {.order = {0, 2, 1}}});
}

TEST_CASE("columns are folded into their outputs") {
  // Eight rows make whole packs, and five are left over.
  const Plan few = check_reduction("columns 8x4x1 rank 1+2 folded: uint8 vector, uint8 splat",
                                   {.dtype = u8, .shape = {90005, 3}, .axes = {0}});
  CHECK(few.grid.y > 1);
  // The last block has fewer outputs, and its last pack slides back.
  const Plan many = check_reduction(
      "columns 8x4x1 rank 1+2 folded: float16 shifted, float16 shifted",
      {.dtype = f16, .shape = {401, 43, 49}, .axes = {0, 2}, .weight_shape = {43, 49}});
  CHECK(many.grid.x > 1);
  check_reduction(
      "columns 8x4x1 rank 2+3 folded: uint8 shifted, uint8 splat",
      {.dtype = u8, .shape = {2, 3, 1701, 5, 3}, .axes = {0, 2, 4}, .weight_shape = {3, 1, 1, 1}});
}

TEST_CASE("the columns schedule") {
  const Plan few = check_reduction("columns 2x8x1 rank 1+1: float32 vector, float32 splat",
                                   {.dtype = f32, .shape = {9001, 6}, .axes = {0}});
  CHECK(few.grid.y > 1);
  check_reduction("columns 8x4x1 rank 1+1: uint8 shifted, uint8 shifted", {.dtype = u8,
                                                                           .shape = {301, 203},
                                                                           .axes = {0},
                                                                           .weight_shape = {203},
                                                                           .with_positions = true});
  check_reduction("columns 4x4x1 rank 1+2: float32 vector, float32 splat",
                  {.dtype = f32, .shape = {9, 50, 64}, .axes = {1}, .weight_shape = {50, 1}});
  check_reduction("columns 4x4x1 rank 1+4 unsplit: float32 vector, float32 splat",
                  {.dtype = f32,
                   .shape = {5, 44, 101},
                   .axes = {0},
                   .placement = {.order = {0, 2, 1}},
                   .with_positions = true});
  check_reduction("columns 1x2x4 rank 1+1 unsplit: float32 vector, float32 vector",
                  {.dtype = f32, .shape = {2, 9001}, .axes = {0}});
}

}  // namespace kiln::test
