// The mean of an array that is sharded across ranks: mpirun -n 4 example_sharded_mean
#include <kiln/mpi.hpp>

#include <iostream>
#include <numeric>

namespace {

bool run(int rank, int ranks) {
  const kiln::Engine engine = kiln::mpi::make_engine(MPI_COMM_WORLD);
  const kiln::Kernel mean = engine.reduction({.name = "mean",
                                              .in_params = "T x",
                                              .out_params = "T y",
                                              .map_expr = "x",
                                              .reduce_expr = "a + b",
                                              .post_map_expr = "y = a / _in_ind.size()",
                                              .identity = "0"});

  // Together the shards count 0, 1, 2, ... and each is longer than the one before.
  std::vector<double> values(rank + 1);
  std::iota(values.begin(), values.end(), rank * (rank + 1) / 2);
  const kiln::Array shard = engine.upload(values);

  const auto result = kiln::mpi::reduce(MPI_COMM_WORLD, mean, {shard})[0].item().as<double>();
  if (rank == 0) std::cout << "the mean over " << ranks << " ranks is " << result << '\n';
  return result == (ranks * (ranks + 1) - 2) / 4.0;
}

}  // namespace

int main(int argc, char** argv) try {
  int rank = 0;
  int ranks = 0;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  const bool is_right = run(rank, ranks);
  MPI_Finalize();
  return is_right ? 0 : 1;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
