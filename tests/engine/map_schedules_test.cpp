// Each map schedule, against the general variant and against plain loops on the host.
#include "tests/engine/views.hpp"

namespace kiln::test {
namespace {

struct Operand {
  DType dtype;
  Dims shape;
  Placement placement{};
};

/// Reads the old output, skips some elements, and can depend on the position.
ElementwiseDefinition mixing(bool with_position) {
  return {.name = "mix",
          .in_params = "X x, Y y",
          .out_params = "Z z",
          .operation = std::string("if (x == 3) continue; z = z + 2 * x + 5 * y") +
                       (with_position ? " + i % 101" : "")};
}

/// The layout must reach the variant that it is there to test.
void check_map(std::string_view variant, const std::array<Operand, 3>& operands,
               bool with_position = false) {
  Plan tuned;
  for (const Engine* const runner : {&general_engine(), &engine()}) {
    std::mt19937_64 random;
    const auto make = [&](const Operand& operand) {
      return Mirrored(operand.dtype, operand.shape, operand.placement, random);
    };
    const Mirrored x = make(operands[0]);
    const Mirrored y = make(operands[1]);
    const Mirrored z = make(operands[2]);
    const Kernel kernel = runner->elementwise(mixing(with_position));
    tuned = kernel.plan(std::array{x.spec(), y.spec(), z.spec()}, {});
    INFO(tuned.variant << " on " << to_string(z.host.shape()));

    kernel(x.device, y.device, z.device);
    for_each_element(z.host.shape(), [&](const Dims& at, std::int64_t position) {
      if (x.get(at) == 3) return;
      z.set(at, z.get(at) + 2 * x.get(at) + 5 * y.get(at) + (with_position ? position % 101 : 0));
    });
    CHECK(z.device_matches_host());
    CHECK(x.device_matches_host());
    check_compiles_for_gpus(kernel, tuned);
  }
  CHECK(tuned.variant == variant);
}

constexpr DType u8 = DType::uint8;
constexpr DType f16 = DType::float16;
constexpr DType f32 = DType::float32;
constexpr DType f64 = DType::float64;

}  // namespace

TEST_CASE("the flat schedule") {
  check_map("flat 4x1 rank 1: float32 vector, float32 vector, float32 vector",
            {{{f32, {37, 111}}, {f32, {37, 111}}, {f32, {37, 111}}}});
  check_map(
      "flat 16x1 rank 1: uint8 vector, uint8 shifted, uint8 vector",
      {{{u8, {9001}, {.offset = 5}}, {u8, {9001}, {.offset = 2}}, {u8, {9001}, {.offset = 5}}}});
  check_map("flat 8x1 rank 3: float16 vector, float16 splat, float16 vector",
            {{{f16, {5, 7, 8, 9}}, {f16, {7, 1, 1}}, {f16, {5, 7, 8, 9}}}}, true);
  check_map("flat 4x1 rank 2: uint8 vector, float32 gather, float32 vector",
            {{{u8, {41, 35, 3}}, {f32, {3}}, {f32, {41, 35, 3}}}});
  check_map("flat 8x1 rank 2: float16 vector, float64 gather, float16 vector",
            {{{f16, {41, 35}}, {f64, {41, 1}}, {f16, {41, 35}}}});
  check_map("flat 4x4 rank 2: uint8 gather, uint8 vector, uint8 vector",
            {{{u8, {99, 67}, {.padding = 2}}, {u8, {99, 67}}, {u8, {99, 67}}}});
  check_map("flat 8x2 rank 2: uint8 shifted, uint8 gather, uint8 vector",
            {{{u8, {99, 64}}, {u8, {64}}, {u8, {99, 64}, {.offset = 3}}}});
  check_map(
      "flat 1x4 rank 2: float32 vector, float32 vector, float32 vector",
      {{{f32, {50, 61}, {.steps = {-1, 2}}}, {f32, {50, 61}}, {f32, {50, 61}, {.steps = {1, -3}}}}},
      true);
}

TEST_CASE("the tiled schedule") {
  const Placement transposed{.order = {1, 0}};
  const Placement channels_first{.order = {0, 2, 1}};
  check_map("tiled 4x4 rank 2: float32 vector, float32 staged by 4, float32 vector",
            {{{f32, {132, 200}}, {f32, {132, 200}, transposed}, {f32, {132, 200}}}});
  check_map("tiled 1x4 rank 2 realigned: float64 staged by 1, float64 staged by 1, float64 vector",
            {{{f64, {67, 131}, transposed}, {f64, {67, 131}, transposed}, {f64, {67, 131}}}}, true);
  check_map("tiled 1x16 rank 2 realigned: float16 staged by 1, float16 vector, float16 vector",
            {{{f16, {75, 1101}, transposed}, {f16, {75, 1101}}, {f16, {75, 1101}, {.offset = 5}}}},
            true);
  check_map("tiled 1x32 rank 3: uint8 staged by 4, uint8 vector, uint8 vector",
            {{{u8, {3, 2000, 3}, channels_first}, {u8, {3}}, {u8, {3, 2000, 3}}}});
  check_map("tiled 4x8 rank 2: uint8 staged by 4 shifted, uint8 vector, uint8 vector",
            {{{u8, {131, 200}, transposed}, {u8, {131, 200}}, {u8, {131, 200}}}});
  check_map("tiled 4x4 rank 3: float16 staged by 4, float16 splat, float16 vector",
            {{{f16, {2, 196, 72}, channels_first}, {f16, {196, 1}}, {f16, {2, 196, 72}}}});
  check_map(
      "tiled 1x16 rank 3: float32 vector, float32 vector, float32 vector",
      {{{f32, {30, 29, 13}, {.order = {1, 0, 2}}}, {f32, {30, 29, 13}}, {f32, {30, 29, 13}}}});
}

TEST_CASE("a map with more axes than the tuned schedules take") {
  const Dims shape = {2, 3, 2, 3, 2, 3, 2, 3};
  check_map("general flat: float32 vector, float32 vector, float32 vector",
            {{{f32, shape, {.order = {7, 6, 5, 4, 3, 2, 1, 0}}}, {f32, shape}, {f32, shape}}},
            true);
}

}  // namespace kiln::test
