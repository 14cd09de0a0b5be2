#include "codegen/packing.hpp"

#include <algorithm>

namespace kiln::codegen {

Access access_within_rows(const Track& track, int index, std::span<const Axis> axes, int fast,
                          int lanes, std::int64_t skipped) {
  if (track.in_memory) return Access::memory;
  if (lanes == 1 || !track.is_array()) return Access::vector;
  const std::int64_t step = axes[fast].strides[index];
  if (step == 0) return Access::splat;
  if (step != 1) return Access::strided;
  const auto start = static_cast<std::int64_t>(track.address % vector_bytes) / track.element_size;
  const bool rows_aligned = std::ranges::all_of(axes, [&](const Axis& axis) {
    return &axis == &axes[fast] || axis.strides[index] % lanes == 0;
  });
  return rows_aligned && (start + track.origin + skipped) % lanes == 0 ? Access::vector
                                                                       : Access::shifted;
}

bool is_efficient(const Track& track, Access access, int lanes) {
  if (access == Access::vector || access == Access::splat) return true;
  if (track.is_written) return lanes == 1;
  return access == Access::shifted || lanes == 1 || lanes * track.element_size <= 4;
}

int widest_element(std::span<const Track> tracks) {
  int widest = 0;
  for (const Track& track : tracks) widest = std::max(widest, track.element_size);
  return widest > 0 ? widest : 4;
}

std::vector<std::int64_t> origins_of(std::span<const Track> tracks) {
  std::vector<std::int64_t> origins;
  origins.reserve(tracks.size() + 1);
  for (const Track& track : tracks) origins.push_back(track.origin);
  return origins;
}

Axis coarsened(Axis axis, std::int64_t factor) {
  axis.extent = divide_up(axis.extent, factor);
  for (std::int64_t& stride : axis.strides) stride *= factor;
  return axis;
}

Axis in_whole_steps(const Axis& axis, std::int64_t factor) {
  Axis steps = coarsened(axis, factor);
  steps.extent = axis.extent / factor;
  return steps;
}

void add_leftovers(LaunchWords& words, std::vector<Axis> axes, std::int64_t factor,
                   int fixed_rank) {
  Axis& first = axes.front();
  std::vector<std::int64_t> origins = first.strides;
  for (std::int64_t& origin : origins) origin *= first.extent / factor * factor;
  first.extent %= factor;
  words.add_walk(axes, fixed_rank, origins, first.strides);
  words.add(volume(axes));
}

void cut_into_pieces(std::vector<Axis>& axes, int axis, std::int64_t piece, int place) {
  axes.insert(axes.begin() + place, coarsened(axes[axis], piece));
  axes[axis].extent = piece;
}

}  // namespace kiln::codegen
