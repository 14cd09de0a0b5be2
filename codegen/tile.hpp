// The shape of the tiled schedule's box, and how a block's threads cover it.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "codegen/layout.hpp"

namespace kiln::codegen {

/// The order in which one operand wants the box visited.
struct TileOrder {
  std::vector<int> axes;  ///< Fastest first.
  int element_size = 0;
  int lanes = 1;  ///< Of its packs, which lie along `axes[0]`.
  bool is_staged = false;
  bool is_realigned = false;  ///< Threads must span its runs, which are best long.
  int read_lanes =
      1;  ///< Of the packs in which a staged copy is read, which set threads further apart.
};

/// How many threads lie along each axis, and how many slots each of them needs to span the box.
struct Cover {
  Dims packs;
  Dims threads;
  Dims slots;
};

Cover cover(const Dims& tile, const TileOrder& order);

/// A box in shared memory, in elements. Padding puts successive runs in different banks.
struct StagedCopy {
  Dims strides;
  std::int64_t size = 0;
};

StagedCopy staged_copy(const Dims& tile, const TileOrder& order);

/// The track that marks repeats has 32 bits: a field for the thread, and one for each axis.
inline constexpr int thread_field_bits = 10;
/// With the guard bit; 0 if the boxes divide the axis, and none slides.
int field_bits(const Layout& layout, const Dims& tile, int axis);

/// The first axis in the order that the box does not span, where the operand's runs end.
std::optional<int> cut_axis(const Layout& layout, const Dims& tile, const TileOrder& order);

/// The box that gives each order the longest runs, within `elements` a thread.
Dims choose_tile(const Layout& layout, std::span<const TileOrder> orders, int elements);

}  // namespace kiln::codegen
