#pragma once

#include <atomic>
#include <memory>
#include <mutex>
#include <vector>

#include "engine/settings.hpp"
#include "runtime/device.hpp"

namespace kiln::detail {

/// An engine's device memory: from the device's pool or the host's allocator, within the limit.
class DeviceMemory {
 public:
  struct Block {
    void* address = nullptr;
    std::size_t bytes = 0;
    bool is_scratch = false;  ///< The limit does not count it.
  };

  DeviceMemory(runtime::Device& device, const Settings& settings)
      : device_(device), settings_(settings) {}
  DeviceMemory(const DeviceMemory&) = delete;
  ~DeviceMemory();

  Block allocate(std::size_t bytes, runtime::StreamHandle stream, bool is_scratch = false);
  /// Scratch for split reductions, with its counters zeroed.
  Block allocate_scratch(runtime::StreamHandle stream);
  void free(const Block& block, runtime::StreamHandle stream) noexcept;

  /// A stream that no capture involves, and that has nothing to wait for.
  runtime::StreamHandle side_stream();
  /// Frees `block` when the last reference goes, in the order of the default stream.
  std::shared_ptr<void> share(const Block& block);

  /// Keeps memory whose streams cannot be asked now, until `synchronize`.
  void retire(const Block& block, std::shared_ptr<void> owner = {});
  /// Waits for the whole device, and lets go of what was retired.
  void synchronize();

 private:
  struct Retired {
    Block block;
    std::shared_ptr<void> owner;
  };

  void* take(std::size_t bytes, runtime::StreamHandle stream, bool is_counted);
  void* take_from_host(std::size_t bytes, runtime::StreamHandle stream) const;
  bool has_retired();

  runtime::Device& device_;
  const Settings& settings_;
  std::atomic<std::uint64_t> bytes_held_ = 0;  ///< Kept only under a limit.
  std::mutex mutex_;
  runtime::StreamHandle side_stream_{};
  std::vector<Retired> retired_;
};

}  // namespace kiln::detail
