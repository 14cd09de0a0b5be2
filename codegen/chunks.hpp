// How the terms of one output are dealt out: the host's half of `Chunks` in
// device/kiln/reduce_launch.cuh. A chunk is one term for each of a thread's slots. They lie the
// same way in every chunk, so a thread locates only the first.
#pragma once

#include <optional>
#include <vector>

#include "codegen/launch_words.hpp"
#include "codegen/layout.hpp"

namespace kiln::codegen {

struct ChunkRequest {
  std::vector<Axis> terms;  ///< Fastest first.
  int slots = 1;
  std::int64_t lanes = 1;  ///< Threads that take neighbouring chunks at once.
  /// If the second axis is another operand's fastest: a warp's lanes along the first.
  std::optional<std::int64_t> lanes_before_rival{};
  /// The first axis is another operand's fastest, and a warp lies across it: only slots can follow
  /// it.
  bool starts_with_rival = false;
};

/// Slots span the axes from `first` up to `last` whole, and take `steps` along that one. Between
/// two steps lie `piece` terms, for as many threads.
struct SlotSpan {
  int first = 0;
  int last = 0;
  std::int64_t steps = 1;
  std::int64_t piece = 1;
};

class Chunks {
 public:
  explicit Chunks(ChunkRequest request);

  /// Where the axes overhang, some are partly or wholly empty.
  std::int64_t count() const { return volume(axes_); }
  /// `fixed_rank` is the variant's. Packs of terms have those steps between their lanes.
  void add_to(LaunchWords& words, int fixed_rank, std::vector<std::int64_t> lane_steps) const;

 private:
  void add_slots(LaunchWords& words) const;

  ChunkRequest request_;
  SlotSpan span_;
  std::vector<Axis> axes_;
};

}  // namespace kiln::codegen
