// The part of NVIDIA's cooperative groups that the CPU device has: blocks, and tiles of a warp.
#pragma once

namespace cooperative_groups {

class thread_block {
 public:
  static void sync() { __syncthreads(); }
  static unsigned thread_rank() { return kiln_cpu::thread_rank(); }
  static unsigned num_threads() { return blockDim.x * blockDim.y * blockDim.z; }
  static unsigned size() { return num_threads(); }
  static dim3 group_index() { return blockIdx; }
  static dim3 thread_index() { return threadIdx; }
  static dim3 dim_threads() { return blockDim; }
  static dim3 group_dim() { return blockDim; }
};

/// It has no sync(), which would need every block to be running at once.
class grid_group {
 public:
  static unsigned long long num_blocks() { return 1ull * gridDim.x * gridDim.y * gridDim.z; }
  static unsigned long long block_rank() {
    return blockIdx.x + gridDim.x * (blockIdx.y + 1ull * gridDim.y * blockIdx.z);
  }
  static unsigned long long num_threads() { return num_blocks() * thread_block::size(); }
  static unsigned long long size() { return num_threads(); }
  static unsigned long long thread_rank() {
    return block_rank() * thread_block::size() + thread_block::thread_rank();
  }
};

/// A block, or a tile whose size is known at run time.
class thread_group {
 public:
  thread_group(thread_block block) : size_(block.size()) {}
  explicit thread_group(unsigned size) : size_(size) {}

  void sync() const { size_ < thread_block::size() ? __syncwarp(lanes()) : __syncthreads(); }
  unsigned thread_rank() const { return thread_block::thread_rank() % size_; }
  unsigned num_threads() const { return size_; }
  unsigned size() const { return size_; }

 protected:
  unsigned first_lane() const { return kiln_cpu::lane() - thread_rank(); }
  unsigned lanes() const { return ~0u >> (32 - size_) << first_lane(); }

 private:
  unsigned size_;
};

template <unsigned width>
class tile : public thread_group {
  static_assert(width <= 32 && 32 % width == 0, "the CPU device has tiles of 1 to 32 threads");

 public:
  explicit tile(unsigned parent_size) : thread_group(width), parent_size_(parent_size) {}

  static constexpr unsigned num_threads() { return width; }
  static constexpr unsigned size() { return width; }
  unsigned meta_group_size() const { return (parent_size_ + width - 1) / width; }
  unsigned meta_group_rank() const { return thread_block::thread_rank() % parent_size_ / width; }

  template <typename T>
  T shfl(T value, int rank) const {
    return read(value, kiln_cpu::indexed_lane(rank, width));
  }
  template <typename T>
  T shfl_up(T value, unsigned delta) const {
    return read(value, kiln_cpu::lane_below(delta, width));
  }
  template <typename T>
  T shfl_down(T value, unsigned delta) const {
    return read(value, kiln_cpu::lane_above(delta, width));
  }
  template <typename T>
  T shfl_xor(T value, unsigned bits) const {
    return read(value, kiln_cpu::partner_lane(bits, width));
  }

  int any(int vote) const { return __any_sync(lanes(), vote); }
  int all(int vote) const { return __all_sync(lanes(), vote); }
  unsigned ballot(int vote) const { return __ballot_sync(lanes(), vote) >> first_lane(); }
  template <typename T>
  unsigned match_any(T value) const {
    return __match_any_sync(lanes(), value) >> first_lane();
  }

 private:
  template <typename T>
  T read(T value, int lane) const {
    kiln_cpu::Word words[(sizeof(T) + 7) / 8] = {};
    memcpy(words, &value, sizeof value);
    for (kiln_cpu::Word& word : words) word = kiln_cpu::read_lane(lanes(), word, lane);
    memcpy(&value, words, sizeof value);
    return value;
  }

  unsigned parent_size_;
};

template <unsigned width, typename Parent = void>
using thread_block_tile = tile<width>;

inline thread_block this_thread_block() { return {}; }
inline grid_group this_grid() { return {}; }

template <unsigned width>
thread_block_tile<width> tiled_partition(const thread_group& parent) {
  return thread_block_tile<width>(parent.size());
}
inline thread_group tiled_partition(const thread_group&, unsigned width) {
  return thread_group(width);
}

template <typename Group>
void sync(const Group& group) {
  group.sync();
}

}  // namespace cooperative_groups
