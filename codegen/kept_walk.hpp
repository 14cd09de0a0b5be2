// The order in which a reduction's threads take its outputs: the host's half of `Kept` in
// device/kiln/reduce_launch.cuh.
#pragma once

#include <vector>

#include "codegen/launch_words.hpp"
#include "codegen/reduction_shape.hpp"

namespace kiln::codegen {

class KeptWalk {
 public:
  /// Over packs of `lanes` outputs, which lie along the first of the axes.
  KeptWalk(std::vector<Axis> axes, const Layout& layout, int lanes);
  /// With a rival, the walk takes a short piece of the fastest axis and then the rival's axis.
  KeptWalk(const ReductionShape& shape, const Layout& layout);

  /// Makes each block start a new piece of the fastest axis, if it takes that many packs.
  void cut_into_blocks(std::int64_t packs);

  std::int64_t count() const { return volume(axes_); }
  void add_to(LaunchWords& words, int fixed_rank) const;

 private:
  void follow_rival(int axis, std::int64_t piece);

  std::vector<Axis> axes_;
  std::vector<std::int64_t> origins_;
  Axis fastest_;  ///< In elements.
};

}  // namespace kiln::codegen
