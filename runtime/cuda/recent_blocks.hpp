#pragma once

#include <array>
#include <cstddef>
#include <mutex>
#include <utility>

namespace kiln::runtime::cuda {

/// The last few small allocations of one stream. A loop that makes and drops a result of one size
/// gets the same block back, and saves two driver calls that cost a third as much as its launch.
class RecentBlocks {
 public:
  static constexpr std::size_t max_bytes = 8 << 20;

  /// An idle block of exactly that size, or null.
  void* take(std::size_t bytes) {
    const std::scoped_lock lock(mutex_);
    for (Block& block : blocks_) {
      if (block.bytes == bytes && std::exchange(block.idle, false)) return block.memory;
    }
    return nullptr;
  }

  /// Notes a new block in place of the oldest, which it returns to be freed if that was idle.
  void* note(void* memory, std::size_t bytes) {
    const std::scoped_lock lock(mutex_);
    const Block oldest = std::exchange(blocks_[next_++ % blocks_.size()], {memory, bytes});
    return oldest.idle ? oldest.memory : nullptr;
  }

  /// Whether the block is now idle here. If not, it is forgotten and the caller frees it.
  bool give_back(void* memory, bool may_keep) {
    const std::scoped_lock lock(mutex_);
    for (Block& block : blocks_) {
      if (block.memory != memory) continue;
      block = may_keep ? Block{memory, block.bytes, true} : Block{};
      return may_keep;
    }
    return false;
  }

  void free_idle(auto free) {
    const std::scoped_lock lock(mutex_);
    for (Block& block : blocks_) {
      if (block.idle) free(std::exchange(block, {}).memory);
    }
  }

 private:
  struct Block {
    void* memory = nullptr;
    std::size_t bytes = 0;
    bool idle = false;
  };

  std::mutex mutex_;
  std::array<Block, 8> blocks_;
  std::size_t next_ = 0;
};

}  // namespace kiln::runtime::cuda
