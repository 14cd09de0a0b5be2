// The one layout pass, shared by maps and reductions.
#pragma once

#include <kiln/dims.hpp>

#include <cstdint>
#include <span>
#include <vector>

namespace kiln::codegen {

/// Something that advances with the loop: an operand's offset, or a position that the code sees.
struct Track {
  int element_size = 0;  ///< 0 for a position.
  std::uintptr_t address = 0;
  bool is_written = false;
  bool in_memory = false;   ///< It must not be moved into registers.
  std::int64_t origin = 0;  ///< Its value at the start of the walk, in elements.

  bool is_array() const { return element_size > 0; }
};

struct Axis {
  std::int64_t extent = 1;
  std::vector<std::int64_t> strides;  ///< In elements, one for each track. Broadcast is 0.
  bool reduced = false;

  friend bool operator==(const Axis&, const Axis&) = default;
};

struct Layout {
  std::vector<Track> tracks;
  std::vector<Axis> axes;  ///< Fastest first.

  int track_count() const { return static_cast<int>(tracks.size()); }
  int rank() const { return static_cast<int>(axes.size()); }

  /// Whether the track is an array that never repeats an element, and so streams from memory.
  bool is_streamed(int track) const;
  /// The axes in a track's own memory order. Those it is broadcast along come last.
  std::vector<int> memory_order(int track) const;
  /// Whether any count or offset is too large for 32-bit indices.
  bool needs_wide_indices() const;
};

std::int64_t volume(std::span<const Axis> axes);

/// Drops the axes of extent 1 and merges neighbours that every track allows. One axis remains.
void merge_axes(Layout& layout);

/// Makes the walk follow the memory order of the `leaders` (tracks, the most important first):
/// axes are flipped to run forwards, sorted by stride, and merged.
void follow_memory_order(Layout& layout, std::span<const int> leaders);

}  // namespace kiln::codegen
