// Reductions over arrays that are split among processes. <kiln/mpi.hpp> puts this on MPI.
#pragma once

#include <kiln/kernel.hpp>
#include <kiln/options.hpp>

#include <cstddef>
#include <functional>
#include <span>
#include <vector>

namespace kiln {

/// Processes that make the same calls in the same order, and how they exchange host memory.
struct ProcessGroup {
  int rank = 0;
  int size = 1;
  /// Puts each rank's `mine`, in order, in `all` on rank 0. Elsewhere `all` is empty.
  std::function<void(std::span<const std::byte> mine, std::span<std::byte> all)> gather;
  /// Gives every rank the bytes of rank 0.
  std::function<void(std::span<std::byte> bytes)> broadcast;
};

/// Reduces the device arrays of all ranks as if they were joined along axis 0, which must be among
/// the reduced axes. Every rank gets the same bits in its outputs, or else every rank throws.
/// Returns the outputs, passed or created, once they are complete.
KILN_API std::vector<Array> reduce_sharded(const ProcessGroup& group, const Kernel& reduction,
                                           std::span<const Argument> arguments,
                                           const CallOptions& options = {});

/// Deals a machine's GPUs out to its processes in turn, unless `options` or KILN_DEVICE already
/// names one device.
KILN_API EngineOptions with_local_gpu(int local_rank, EngineOptions options = {});

}  // namespace kiln
