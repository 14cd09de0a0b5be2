// What a compiled kernel and the CPU device know of each other. Both include this file.
#pragma once

namespace kiln_cpu {

constexpr unsigned warp_size = 32;

struct Index {
  unsigned x, y, z;
};

struct WarpValues {
  const unsigned long long* by_lane;  ///< Valid until the thread next waits.
  unsigned present;                   ///< The lanes that gave a value.
};

/// The block that is running. A thread is named by its position in it.
class Block {
 public:
  Index grid_size{};
  Index size{};
  Index index{};
  /// The threads that an Entry is to start. The device lowers the end when one of them waits.
  unsigned next_thread = 0;
  unsigned end_thread = 0;

  /// Waits for every thread of the block that has not exited, and counts their votes.
  virtual unsigned sync_block(unsigned thread, bool vote) = 0;
  /// Waits for the lanes of `mask` that have not exited. A mask of 0 takes whichever lanes come.
  virtual WarpValues sync_warp(unsigned thread, unsigned mask, unsigned long long value) = 0;
  /// Ends the launch with an error, and does not return.
  virtual void abort(unsigned thread, const char* reason) = 0;
  virtual long long nanoseconds() const = 0;

 protected:
  ~Block() = default;
};

/// A kernel's trampoline: it runs the block's unstarted threads, one after another.
using Entry = void (*)(Block& block, void** arguments);

}  // namespace kiln_cpu
