// A reduction's layout taken apart, and the compile-time shape of its schedule.
#pragma once

#include <optional>
#include <vector>

#include "codegen/schedule.hpp"

namespace kiln::codegen {

struct ReductionShape {
  explicit ReductionShape(const ScheduleRequest& request);

  /// Each has at least one axis, fastest first.
  std::vector<Axis> kept;
  std::vector<Axis> reduced;
  /// Elements in the leading axes that are all kept or all reduced, which lie together in memory.
  std::int64_t run = 1;
  bool reduces_fast_axis = true;
  int widest_input = 0;    ///< Among those that move along the fast axis.
  int streamed_bytes = 0;  ///< Of one element of each input that is not broadcast.

  /// A rival is an operand whose fast axis is not the walk's. A block must cover a few elements of
  /// that axis too, so that its sectors are used whole.
  std::optional<int> rival_kept_axis;
  bool rival_is_output = false;
  bool has_reduced_rival = false;  ///< Its axis then follows the packs' in `reduced`.

  bool is_small = false;  ///< So that one plain variant serves, whatever the axes.
  Blocking blocking;
  std::vector<TrackAccess> accesses;

  bool is_rows() const { return blocking.kind == ScheduleKind::rows; }
  /// Whether the fastest axis is cut into pieces, so that a warp covers some of a rival's too.
  bool cuts_terms() const { return is_rows() && has_reduced_rival && blocking.slots > 1; }
  /// The same among the kept axes, unless the rival's is already the first.
  bool cuts_outputs() const { return rival_kept_axis.value_or(0) > 0; }
  int terms_a_pack() const { return is_rows() ? blocking.lanes : 1; }
  int outputs_a_pack() const { return is_rows() ? 1 : blocking.lanes; }
};

}  // namespace kiln::codegen
