#include "engine/device_memory.hpp"

#include <utility>

#include "codegen/schedule.hpp"
#include "core/fail.hpp"

namespace kiln::detail {

using runtime::StreamHandle;

DeviceMemory::~DeviceMemory() {
  try {
    if (has_retired()) synchronize();
  } catch (const std::exception& error) {
    settings_.log.debug(error.what());
  }
  retired_.clear();
  if (side_stream_ != StreamHandle{}) device_.destroy(side_stream_);
}

DeviceMemory::Block DeviceMemory::allocate(std::size_t bytes, StreamHandle stream,
                                           bool is_scratch) {
  const bool is_counted = settings_.memory_limit > 0 && !is_scratch;
  try {
    return {take(bytes, stream, is_counted), bytes, is_scratch};
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::out_of_memory || !has_retired()) throw;
  }
  synchronize();
  return {take(bytes, stream, is_counted), bytes, is_scratch};
}

DeviceMemory::Block DeviceMemory::allocate_scratch(StreamHandle stream) {
  const Block block = allocate(codegen::scratch_bytes, stream, true);
  device_.zero(block.address, codegen::scratch_counter_bytes, stream);
  return block;
}

void* DeviceMemory::take(std::size_t bytes, StreamHandle stream, bool is_counted) {
  const std::uint64_t held = is_counted ? bytes_held_.fetch_add(bytes) : 0;
  try {
    if (is_counted && held + bytes > settings_.memory_limit) {
      fail(ErrorKind::out_of_memory,
           "out of memory: cannot allocate {} bytes with {} in use, since KILN_MEMORY_LIMIT is {}",
           bytes, held, settings_.memory_limit);
    }
    return settings_.allocator ? take_from_host(bytes, stream) : device_.allocate(bytes, stream);
  } catch (...) {
    if (is_counted) bytes_held_ -= bytes;
    throw;
  }
}

void* DeviceMemory::take_from_host(std::size_t bytes, StreamHandle stream) const {
  const std::size_t padded = runtime::padded_size(bytes);
  void* const memory = settings_.allocator->allocate(padded, static_cast<std::uintptr_t>(stream));
  if (memory == nullptr) {
    fail(ErrorKind::out_of_memory, "out of memory: the host's allocator refused {} bytes", padded);
  }
  if (reinterpret_cast<std::uintptr_t>(memory) % codegen::vector_bytes != 0) {
    settings_.allocator->free(memory, padded, static_cast<std::uintptr_t>(stream));
    fail(ErrorKind::value, "the host's allocator gave memory that is not aligned to {} bytes",
         codegen::vector_bytes);
  }
  return memory;
}

void DeviceMemory::free(const Block& block, StreamHandle stream) noexcept {
  if (block.address == nullptr) return;
  if (settings_.memory_limit > 0 && !block.is_scratch) bytes_held_ -= block.bytes;
  if (!settings_.allocator) {
    device_.free(block.address, stream);
    return;
  }
  try {
    settings_.allocator->free(block.address, runtime::padded_size(block.bytes),
                              static_cast<std::uintptr_t>(stream));
  } catch (const std::exception& error) {
    settings_.log.warn(std::string("the host's allocator failed to free memory: ") + error.what());
  }
}

StreamHandle DeviceMemory::side_stream() {
  const std::scoped_lock lock(mutex_);
  if (side_stream_ == StreamHandle{}) side_stream_ = device_.create_stream(true);
  return side_stream_;
}

std::shared_ptr<void> DeviceMemory::share(const Block& block) {
  return {block.address, [this, block](void* /*address*/) {
            try {
              if (device_.capture_status({}).state != runtime::CaptureState::none) {
                retire(block);
                return;
              }
              free(block, {});
            } catch (const std::exception& error) {
              settings_.log.debug(error.what());
            }
          }};
}

void DeviceMemory::retire(const Block& block, std::shared_ptr<void> owner) {
  const std::scoped_lock lock(mutex_);
  retired_.push_back({block, std::move(owner)});
}

bool DeviceMemory::has_retired() {
  const std::scoped_lock lock(mutex_);
  return !retired_.empty();
}

void DeviceMemory::synchronize() {
  std::vector<Retired> retired;
  {
    const std::scoped_lock lock(mutex_);
    retired.swap(retired_);
  }
  try {
    device_.synchronize();
  } catch (const Error&) {
    for (Retired& each : retired) retire(each.block, std::move(each.owner));
    throw;
  }
  for (const Retired& each : retired) free(each.block, {});
}

}  // namespace kiln::detail
