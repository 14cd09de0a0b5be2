#include "runtime/cuda/memory_pool.hpp"

#include <limits>

#include "core/fail.hpp"

namespace kiln::runtime::cuda {

MemoryPool::MemoryPool(const Context& context, const DeviceProperties& device)
    : context_(context), capacity_(device.memory_bytes) {
  CUmemPoolProps properties{};
  properties.allocType = CU_MEM_ALLOCATION_TYPE_PINNED;
  properties.location.type = CU_MEM_LOCATION_TYPE_DEVICE;
  properties.location.id = device.ordinal;
  context_.run_beside_captures([&] {
    check(driver.mem_pool_create(&pool_, &properties), "cannot create a memory pool on the GPU");
    // By default a pool hands its memory back at every synchronisation.
    cuuint64_t keep = std::numeric_limits<cuuint64_t>::max();
    check(driver.mem_pool_set_attribute(pool_, CU_MEMPOOL_ATTR_RELEASE_THRESHOLD, &keep),
          "cannot configure the memory pool");
  });
}

MemoryPool::~MemoryPool() {
  free_idle_blocks();
  context_.release([&] { driver.mem_pool_destroy(pool_); });
}

void* MemoryPool::allocate(std::size_t bytes, CUstream stream) {
  // Only on the legacy stream, which cannot be captured: a graph must own what it allocates.
  if (stream != nullptr || bytes > RecentBlocks::max_bytes)
    return allocate_from_driver(bytes, stream);
  void* memory = driver_is_usable() ? recent_.take(bytes) : nullptr;
  if (memory == nullptr) {
    memory = allocate_from_driver(bytes, stream);
    free_to_driver(recent_.note(memory, bytes), stream);
  }
  return memory;
}

void* MemoryPool::allocate_from_driver(std::size_t bytes, CUstream stream) {
  return context_.run_beside_captures([&] {
    CUdeviceptr memory = 0;
    const CUresult result = try_allocate(memory, bytes, stream);
    if (result == CUDA_ERROR_OUT_OF_MEMORY) [[unlikely]] {
      memory = trim_and_allocate(bytes, stream);
    } else {
      check(result, "cannot allocate memory");
    }
    return reinterpret_cast<void*>(memory);
  });
}

void MemoryPool::free(void* memory, CUstream stream) noexcept {
  if (!driver_is_usable() || memory == nullptr) return;
  if (!recent_.give_back(memory, stream == nullptr)) free_to_driver(memory, stream);
}

void MemoryPool::free_idle_blocks() noexcept {
  recent_.free_idle([&](void* memory) { free_to_driver(memory, nullptr); });
  context_.release([&] { free_postponed(); });
}

void MemoryPool::free_to_driver(void* memory, CUstream stream) noexcept {
  if (memory == nullptr) return;
  context_.release([&] {
    CUstreamCaptureStatus status{};
    if (stream != nullptr) {
      driver.mem_free_async(native(memory), stream);
    } else if (driver.stream_is_capturing(nullptr, &status) == CUDA_ERROR_STREAM_CAPTURE_IMPLICIT) {
      const std::scoped_lock lock(mutex_);
      postponed_.push_back(memory);
    } else {
      driver.mem_free_async(native(memory), nullptr);
      free_postponed();
    }
  });
}

void MemoryPool::free_postponed() noexcept {
  const std::scoped_lock lock(mutex_);
  for (void* const memory : postponed_) driver.mem_free_async(native(memory), nullptr);
  postponed_.clear();
}

CUresult MemoryPool::try_allocate(CUdeviceptr& memory, std::size_t bytes, CUstream stream) {
  if (bytes > capacity_) return CUDA_ERROR_OUT_OF_MEMORY;
  return driver.mem_alloc_from_pool_async(&memory, padded_size(bytes), pool_, stream);
}

CUdeviceptr MemoryPool::trim_and_allocate(std::size_t bytes, CUstream stream) {
  free_idle_blocks();
  const auto trim = [&] {
    check(driver.ctx_synchronize(), "cannot wait for memory to be freed");
    check(driver.mem_pool_trim_to(pool_, 0), "cannot trim the memory pool");
  };
  trim();
  CUdeviceptr memory = 0;
  const CUresult result = try_allocate(memory, bytes, stream);
  if (result == CUDA_ERROR_OUT_OF_MEMORY) {
    trim();  // The failed attempt may have taken all that the GPU had left.
    std::size_t free = 0;
    std::size_t total = 0;
    driver.mem_get_info(&free, &total);
    fail(ErrorKind::out_of_memory,
         "out of memory: cannot allocate {} bytes on the GPU, which has {} of {} free", bytes, free,
         total);
  }
  check(result, "cannot allocate memory");
  return memory;
}

}  // namespace kiln::runtime::cuda
