#pragma once

#include <kiln/array.hpp>
#include <kiln/graph.hpp>
#include <kiln/kernel.hpp>
#include <kiln/options.hpp>
#include <kiln/raw.hpp>
#include <kiln/stream.hpp>

#include <filesystem>
#include <memory>
#include <string>

namespace kiln {

namespace detail {
class EngineState;
}

struct DeviceInfo {
  std::string name;
  std::string arch;  ///< As "sm_90", or "cpu".
  bool is_gpu = false;
  int ordinal = 0;
  int multiprocessors = 0;
  std::size_t memory_bytes = 0;
};

/// Where an engine's code has come from so far.
struct EngineStats {
  std::uint64_t compiles = 0;
  std::uint64_t memory_hits = 0;
  std::uint64_t disk_hits = 0;
  std::uint64_t bundle_hits = 0;
};

/// One device, its compiler and the caches. The device is opened on first use, so planning and
/// compiling need none. Copies refer to the same engine, and any number of threads may use it.
class KILN_API Engine {
 public:
  explicit Engine(EngineOptions options = {});

  Kernel elementwise(ElementwiseDefinition definition) const {
    return kernel(std::move(definition));
  }
  Kernel reduction(ReductionDefinition definition) const { return kernel(std::move(definition)); }
  /// Checks the name and the parameter lists. The code is compiled by the first call.
  Kernel kernel(Definition definition) const;

  RawModule raw_module(RawDefinition definition) const;
  /// Reads a cubin, a fatbin or PTX, or for the CPU device an image that Kiln compiled.
  RawModule load_module(const std::filesystem::path& path) const;
  /// The `extern "C"` kernel `name`, which its first launch compiles. Kernels made from the same
  /// code may share one loaded module: for variables of its own, take a kernel from raw_module().
  RawKernel raw_kernel(std::string code, std::string name,
                       std::vector<std::string> options = {}) const;

  Array empty(const Dims& shape, DType dtype, const Stream* stream = nullptr) const;
  Array zeros(const Dims& shape, DType dtype, const Stream* stream = nullptr) const;

  /// A C-ordered copy on the device.
  Array upload(const Array& values, const Stream* stream = nullptr) const;
  template <std::ranges::contiguous_range Values>
  Array upload(const Values& values) const {
    return upload(Array::on_host(values));
  }
  template <std::ranges::contiguous_range Values>
  Array upload(const Values& values, const Dims& shape) const {
    return upload(Array::on_host(values).reshape(shape));
  }

  /// Views memory on this engine's device without a copy. Its contents must be ready in the order
  /// of `stream`.
  Array wrap(ExternalMemory memory, const Stream* stream = nullptr) const;

  Stream default_stream() const;
  /// A `non_blocking` stream does not order itself with the legacy default stream.
  Stream create_stream(bool non_blocking = false) const;
  /// Uses the host's CUstream. It must outlive the arrays used on it, which hold `owner` till then.
  Stream borrow_stream(std::uintptr_t handle, std::shared_ptr<void> owner = {}) const;
  Event create_event(bool timed = true) const;
  /// Records, without running them, the calls that `calls` makes on the stream it is given.
  Graph record(const std::function<void(const Stream&)>& calls) const;
  /// Waits for all work on the device.
  void synchronize() const;

  DeviceInfo device() const;
  EngineStats stats() const;

 private:
  friend detail::Access;

  std::shared_ptr<detail::EngineState> state_;
};

}  // namespace kiln
