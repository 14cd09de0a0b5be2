// Kiln on MPI. It is all in this header, so one build of Kiln serves whichever MPI the host uses.
#pragma once

#include <mpi.h>
#include <kiln/kiln.hpp>
#include <kiln/sharded.hpp>

#include <initializer_list>
#include <string>
#include <utility>

namespace kiln::mpi {
namespace detail {

inline void check(int status) {
  if (status == MPI_SUCCESS) return;
  char message[MPI_MAX_ERROR_STRING];
  int length = 0;
  MPI_Error_string(status, message, &length);
  throw Error(ErrorKind::unavailable, "MPI: " + std::string(message, length));
}

/// Every rank has the same size here, and so all of them throw or none.
inline int count_of(std::span<const std::byte> bytes) {
  if (std::in_range<int>(bytes.size())) return static_cast<int>(bytes.size());
  throw Error(ErrorKind::value, "MPI: a reduction's result must be under 2 GiB");
}

}  // namespace detail

inline ProcessGroup group_of(MPI_Comm communicator) {
  ProcessGroup group;
  detail::check(MPI_Comm_rank(communicator, &group.rank));
  detail::check(MPI_Comm_size(communicator, &group.size));
  group.gather = [=](std::span<const std::byte> mine, std::span<std::byte> all) {
    const int count = detail::count_of(mine);
    detail::check(
        MPI_Gather(mine.data(), count, MPI_BYTE, all.data(), count, MPI_BYTE, 0, communicator));
  };
  group.broadcast = [=](std::span<std::byte> bytes) {
    detail::check(MPI_Bcast(bytes.data(), detail::count_of(bytes), MPI_BYTE, 0, communicator));
  };
  return group;
}

/// This process's place among those on its machine. Every rank must call it.
inline int local_rank(MPI_Comm communicator) {
  MPI_Comm machine = MPI_COMM_NULL;
  int rank = 0;
  detail::check(
      MPI_Comm_split_type(communicator, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &machine));
  detail::check(MPI_Comm_rank(machine, &rank));
  detail::check(MPI_Comm_free(&machine));
  return rank;
}

/// An engine on the GPU that belongs to this process's local rank. Every rank must call it.
inline Engine make_engine(MPI_Comm communicator, EngineOptions options = {}) {
  return Engine(with_local_gpu(local_rank(communicator), std::move(options)));
}

/// `reduce_sharded`, as in `reduce(MPI_COMM_WORLD, sum, {shard}, kiln::axis(0))`.
template <typename... Settings>
std::vector<Array> reduce(MPI_Comm communicator, const Kernel& reduction,
                          std::initializer_list<Argument> arguments, const Settings&... settings) {
  CallOptions options;  // NOLINT(misc-const-correctness): there may be no settings.
  (settings.apply(options), ...);
  return reduce_sharded(group_of(communicator), reduction, arguments, options);
}

}  // namespace kiln::mpi
