// What the schedules share: how a pack of neighbouring elements lies in each operand.
#pragma once

#include <algorithm>
#include <bit>
#include <span>
#include <vector>

#include "codegen/schedule.hpp"

namespace kiln::codegen {

constexpr std::int64_t divide_up(std::int64_t value, std::int64_t by) {
  return (value + by - 1) / by;
}
constexpr std::int64_t round_up(std::int64_t value, std::int64_t to) {
  return divide_up(value, to) * to;
}

/// The length of equal pieces, of at most `longest`, so that the last is not nearly empty.
constexpr std::int64_t even_piece(std::int64_t extent, std::int64_t longest) {
  return extent > longest ? divide_up(extent, divide_up(extent, longest))
                          : std::max<std::int64_t>(extent, 1);
}

constexpr std::int64_t power_above(std::int64_t value) {
  return static_cast<std::int64_t>(std::bit_ceil(static_cast<std::uint64_t>(value)));
}

/// How a track holds packs of `lanes` elements that lie along `axes[fast]`, each within one row and
/// at a multiple of `lanes` from `skipped` elements in.
Access access_within_rows(const Track& track, int index, std::span<const Axis> axes, int fast,
                          int lanes, std::int64_t skipped = 0);

/// Whether a streamed operand moves at full speed with that access. Lanes that are loaded one by
/// one multiply the L1 cache's work, unless they share a word; stored one by one, the L2's too.
bool is_efficient(const Track& track, Access access, int lanes);

/// The largest element among the tracks; 4 if none is an array.
int widest_element(std::span<const Track> tracks);

std::vector<std::int64_t> origins_of(std::span<const Track> tracks);

/// The same axis, taken `factor` elements at a step.
Axis coarsened(Axis axis, std::int64_t factor);
/// The same, without a last step that would overhang.
Axis in_whole_steps(const Axis& axis, std::int64_t factor);
/// Adds a `Leftovers` of device/kiln/reduce_launch.cuh: what such steps miss of the first axis.
void add_leftovers(LaunchWords& words, std::vector<Axis> axes, std::int64_t factor, int fixed_rank);

/// Shortens an axis to `piece`, and inserts one over the pieces at `place`. The last may overhang.
void cut_into_pieces(std::vector<Axis>& axes, int axis, std::int64_t piece, int place);

}  // namespace kiln::codegen
