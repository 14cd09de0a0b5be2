// Runs under mpirun, with two ranks or more.
#include <kiln/mpi.hpp>

#include "tests/support/engine.hpp"

namespace kiln::test {
namespace {

struct World {
  World() {
    MPI_Init(nullptr, nullptr);
    group = mpi::group_of(MPI_COMM_WORLD);
  }
  ~World() { MPI_Finalize(); }

  ProcessGroup group;
};

template <typename... Settings>
std::vector<Array> reduce(const Kernel& kernel, std::initializer_list<Argument> arguments,
                          const Settings&... settings) {
  return mpi::reduce(MPI_COMM_WORLD, kernel, arguments, settings...);
}

template <typename T>
T value_of(const std::vector<Array>& outputs, int at = 0) {
  return outputs.at(at).item().as<T>();
}

// One case, whose sections run in the same order on every rank.
TEST_CASE("sharded reductions") {
  static const World world;
  static const auto* const engine = new Engine(mpi::make_engine(MPI_COMM_WORLD, test_options()));
  const int rank = world.group.rank;
  const int ranks = world.group.size;
  const int last = ranks - 1;
  REQUIRE(ranks >= 2);

  // The rows of a matrix that counts 0, 1, 2, ... Rank r has 100 r of them, so rank 0 has none.
  const auto rows_before = [](std::int64_t some) { return 50 * some * (some - 1); };
  const std::int64_t rows = rows_before(ranks);
  const std::int64_t count = 3 * rows;
  std::vector<std::int64_t> values(300UL * rank);
  std::iota(values.begin(), values.end(), 3 * rows_before(rank));
  const Array shard = engine->upload(values, {100L * rank, 3});
  const Array nothing = shard.slice(0, {.stop = 0});

  const Kernel sum = engine->reduction(sum_definition());
  const auto check_sum_works = [&] {
    CHECK(value_of<std::int64_t>(reduce(sum, {shard})) == count * (count - 1) / 2);
  };

  SECTION("over every axis, or keeping some") {
    check_sum_works();
    const Stream stream = engine->create_stream();
    const Array columns = engine->zeros({1, 3}, DType::int64);
    reduce(sum, {shard, columns}, axis(0), keepdims(), on(stream));
    const std::int64_t first = 3 * rows * (rows - 1) / 2;
    CHECK(columns.to_vector<std::int64_t>() == std::vector{first, first + rows, first + 2 * rows});
    CHECK(value_of<std::int64_t>(reduce(sum, {nothing})) == 0);
  }

  SECTION("a struct accumulator, whole positions and sizes, and one post-map") {
    const Kernel nearest = engine->reduction(
        {.name = "nearest",
         .in_params = "T x, T target",
         .out_params = "int64 where, int64 size",
         .map_expr = "Best{(x - target) * (x - target), _J, 1}",
         .reduce_expr = "Best{min(a.gap, b.gap), a.gap < b.gap ? a.at : b.at, a.seen + b.seen}",
         .post_map_expr = "where = a.at; size = a.seen + _in_ind.size()",
         .reduce_type = "Best",
         .preamble = "struct Best { T gap; long long at; int seen; };"});
    const std::vector<Array> found = reduce(nearest, {shard, count - 7});
    CHECK(value_of<std::int64_t>(found, 0) == count - 7);
    CHECK(value_of<std::int64_t>(found, 1) == 2 * count);
    check_fails(ErrorKind::value, {"no identity"}, [&] { reduce(nearest, {nothing, 0}); });
  }

  SECTION("totals travel in the accumulator, and every rank gets the same bits") {
    ReductionDefinition definition = sum_definition();
    definition.reduce_type = "double";
    definition.post_map_expr = "y += a";
    const float big = rank == 0 ? 1e9F : 0.F;
    const Array terms = engine->upload(std::vector{big, 0.25F, rank == last ? -1e9F : 0.F});
    const Array total = engine->upload(std::vector{10.F + static_cast<float>(rank)}, {});
    CHECK(value_of<double>(reduce(engine->reduction(definition), {terms, total})) ==
          10 + 0.25 * ranks);
  }

  SECTION("PyCUDA's form") {
    const Kernel largest = engine->kernel(PointerReductionDefinition{
        .dtype_out = DType::int64, .neutral = "-1", .reduce_expr = "max(a, b)"});
    CHECK(value_of<std::int64_t>(reduce(largest, {shard})) == count - 1);
  }

  SECTION("a failure on one rank is an error on all, and the next call works") {
    const std::string culprit = rank == last ? "" : "on rank " + std::to_string(last);
    check_fails(ErrorKind::type, {culprit, "upload"},
                [&] { reduce(sum, {rank == last ? shard.download() : shard}); });
    check_fails(ErrorKind::value, {"rank 0 has", "[3]", "[2]"},
                [&] { reduce(sum, {rank == last ? shard.slice(1, {.stop = 2}) : shard}); });
    check_fails(ErrorKind::axis, {"axis 0"}, [&] { reduce(sum, {shard}, axis(1)); });

    ReductionDefinition crowded = sum_definition();
    for (int at = 0; at < 41; ++at) crowded.in_params += ", T s" + std::to_string(at);
    check_fails(ErrorKind::value, {"43 parameters", "limit of 42"},
                [&] { reduce(engine->reduction(crowded), {shard}); });

    ReductionDefinition broken = sum_definition();
    broken.options = {rank == last ? "-DTERM=misspelt" : "-DTERM=x"};
    broken.map_expr = "TERM";
    check_fails(ErrorKind::compile, {culprit, "misspelt"},
                [&] { reduce(engine->reduction(broken), {shard}); });

    const Array output = engine->zeros({}, DType::int64);
    const Array guarded =
        engine->wrap({.data = output.data(), .dtype = DType::int64, .writable = rank != last});
    check_fails(ErrorKind::value, {culprit, "read-only"}, [&] { reduce(sum, {shard, guarded}); });
    check_sum_works();
  }

  SECTION("ranks on one machine take its GPUs in turn") {
    CHECK(mpi::local_rank(MPI_COMM_WORLD) == rank);
    CHECK(with_local_gpu(1, {.device = "cpu"}).device == "cpu");
    CHECK(with_local_gpu(1, {.device = "cuda:5"}).device == "cuda:5");
    if (engine->device().is_gpu) CHECK(with_local_gpu(0, {.device = "auto"}).device == "cuda:0");
  }
}

}  // namespace
}  // namespace kiln::test
