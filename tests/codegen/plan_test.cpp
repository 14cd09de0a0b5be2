// Schedules are pure functions, so their choices for a large GPU and large arrays need neither.
#include "codegen/plan.hpp"

#include <random>

#include "codegen/schedule.hpp"
#include "tests/support/catch.hpp"

namespace kiln::codegen {
namespace {

const Program& add() {
  static const Program program =
      lower(ElementwiseDefinition{"add", "T x, T y", "T z", "z = x + y"});
  return program;
}

const Program& sum() {
  static const Program program =
      lower(ReductionDefinition{"sum", "T x", "T y", "x", "a + b", "y = a", "0"});
  return program;
}

Operand array(const Dims& shape, DType dtype = DType::float32) {
  return {dtype, false, shape, c_strides(shape, size_of(dtype))};
}

Launch plan(const Program& program, const std::vector<Operand>& operands,
            const LoopOptions& loop = {}, int multiprocessors = 132) {
  return *plan_launch(program, codegen::bind(program, operands, loop), loop,
                      {.multiprocessors = multiprocessors});
}

Launch plan_sum(const Operand& input, const Dims& axes, int multiprocessors = 132) {
  LoopOptions loop;
  loop.axes = axes;
  return plan(sum(), {input}, loop, multiprocessors);
}

std::int64_t threads(const Launch& launch) {
  return std::int64_t{launch.grid.x} * launch.grid.y * launch.block.x;
}

}  // namespace

TEST_CASE("contiguous maps of every size and dtype move 16 bytes at a time, with one variant") {
  for (const DTypeInfo& entry : all_dtypes) {
    const Variant tiny = plan(add(), {array({}, entry.dtype), array({}, entry.dtype)}).variant;
    CHECK(tiny.blocking.lanes * entry.size == 16);
    for (const Dims& shape : {Dims{3}, Dims{1'000'003}, Dims{7, 1, 511, 300'000}}) {
      CHECK(plan(add(), {array(shape, entry.dtype), array(shape, entry.dtype)}).variant == tiny);
    }
  }
}

TEST_CASE("a reduction counts the overhang of its pieces towards the width of its indices") {
  // There are under 2^31 outputs, but the pieces of these rows overhang them.
  Operand transposed = array({35, 60'000'000}, DType::uint8);
  transposed.strides = {1, 35};
  const Blocking blocking = plan_sum(transposed, {}).variant.blocking;
  CHECK(blocking.kept_rank == 4);
  CHECK(blocking.wide);
}

TEST_CASE("a large operand that is broadcast is read while it is cached") {
  CHECK(plan(add(), {array({8, 1000}), array({1000})}).variant.blocking.kind == ScheduleKind::flat);
  CHECK(plan(add(), {array({8, 1 << 24}), array({1 << 24})}).variant.blocking.kind ==
        ScheduleKind::tiled);
}

TEST_CASE("a box is over half full even where its runs cannot grow") {
  const Launch launch = plan(add(), {array({21, 4095, 1553}), array({4095, 1553})});
  CHECK(launch.variant.blocking.realigned);
  CHECK(threads(launch) * launch.variant.blocking.slots < 2L * 21 * 4095 * 1553);
}

TEST_CASE("a large reduction fills the device, whatever its shape") {
  constexpr std::int64_t total = 1 << 27;
  for (std::int64_t columns = 1; columns <= total; columns = 3 * columns + 1) {
    for (const int along : {0, 1}) {
      INFO(columns << " columns, along " << along);
      CHECK(threads(plan_sum(array({total / columns, columns}), {along})) >= 132L * 700);
    }
  }
}

TEST_CASE("a split reduction runs in whole waves of the blocks that the device holds") {
  const LoopOptions loop;
  const BoundCall call = codegen::bind(sum(), std::vector{array({1 << 28})}, loop);
  for (const int resident : {1, 3, 5, 8}) {
    const Launch launch =
        *plan_launch(sum(), call, loop, {.multiprocessors = 132, .resident_blocks = resident});
    const unsigned wave = 132 * resident;
    INFO(launch.grid.y << " blocks in waves of " << wave);
    CHECK(launch.variant == plan_sum(array({1 << 28}), {0}).variant);
    CHECK((launch.grid.y - 1) % wave >= wave * 9 / 10);
  }
}

TEST_CASE("any reduction fits its launch and its scratch, and its variant ignores the device") {
  std::mt19937 random;
  for (int round = 0; round < 2000; ++round) {
    Dims shape;
    Dims axes;
    for (std::int64_t budget = std::int64_t{1} << random() % 34; budget > 1 && shape.size() < 5;) {
      if (random() % 2 == 0) axes.push_back(shape.size());
      shape.push_back(1 + static_cast<std::int64_t>(random()) %
                              std::min(budget, std::int64_t{2} << random() % 24));
      budget /= shape[shape.size() - 1];
    }
    const Operand input = array(shape, all_dtypes[random() % all_dtypes.size()].dtype);
    const Launch launch = plan_sum(input, axes);
    INFO(to_string(shape) << " over " << to_string(axes));
    REQUIRE(launch.block.x <= block_threads);
    REQUIRE(launch.grid.y <= 65535);
    REQUIRE((launch.grid.y == 1 ||
             (launch.grid.x <= scratch_groups && !launch.variant.blocking.unsplit)));
    REQUIRE(launch.arguments.scratch_offset.has_value() == (launch.grid.y > 1));
    REQUIRE(plan_sum(input, axes, 2).variant == launch.variant);
    REQUIRE(parse_variant(sum(), to_string(launch.variant)) == launch.variant);
  }
}

TEST_CASE("only a variant's own name names it") {
  const std::string name = "flat 4x1 rank 1: float32 vector, float32 scalar, float32 vector";
  CHECK(to_string(parse_variant(add(), name)) == name);
  for (const std::string& wrong :
       {std::string(), name + ", float32 vector", name.substr(0, 40), "rows" + name.substr(4),
        "flat 3" + name.substr(6),
        std::string("flat 4x1 rank 1: float32 vector, float64 vector, float32 vector")}) {
    test::check_fails(ErrorKind::value, {"add", "names no variant"},
                      [&] { parse_variant(add(), wrong); });
  }
}

}  // namespace kiln::codegen
