#pragma once

#include <mutex>
#include <vector>

#include "runtime/cuda/context.hpp"
#include "runtime/cuda/recent_blocks.hpp"

namespace kiln::runtime::cuda {

/// Stream-ordered memory that is kept for reuse until the GPU runs short. The GPU's default pool
/// belongs to the host application, and is left alone.
class MemoryPool {
 public:
  MemoryPool(const Context& context, const DeviceProperties& device);
  MemoryPool(const MemoryPool&) = delete;
  MemoryPool& operator=(const MemoryPool&) = delete;
  ~MemoryPool();

  void* allocate(std::size_t bytes, CUstream stream);
  void free(void* memory, CUstream stream) noexcept;

 private:
  void* allocate_from_driver(std::size_t bytes, CUstream stream);
  void free_to_driver(void* memory, CUstream stream) noexcept;
  void free_idle_blocks() noexcept;
  void free_postponed() noexcept;
  CUresult try_allocate(CUdeviceptr& memory, std::size_t bytes, CUstream stream);
  CUdeviceptr trim_and_allocate(std::size_t bytes, CUstream stream);

  const Context& context_;
  std::size_t capacity_;
  CUmemoryPool pool_ = nullptr;
  RecentBlocks recent_;
  std::mutex mutex_;
  std::vector<void*> postponed_;  ///< Freed on the legacy stream while a capture barred it.
};

}  // namespace kiln::runtime::cuda
