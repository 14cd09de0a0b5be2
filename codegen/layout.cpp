#include "codegen/layout.hpp"

#include <algorithm>
#include <numeric>

namespace kiln::codegen {
namespace {

bool continues(const Axis& inner, const Axis& outer) {
  return inner.reduced == outer.reduced &&
         std::ranges::equal(inner.strides, outer.strides, [&](std::int64_t in, std::int64_t out) {
           return in * inner.extent == out;
         });
}

void run_forwards(Layout& layout, Axis& axis, std::span<const int> leaders) {
  const auto leader = std::ranges::find_if(leaders, [&](int track) { return axis.strides[track]; });
  if (leader == leaders.end() || axis.strides[*leader] > 0) return;
  for (int track = 0; track < layout.track_count(); ++track) {
    layout.tracks[track].origin += (axis.extent - 1) * axis.strides[track];
    axis.strides[track] = -axis.strides[track];
  }
}

/// Negative if `a` is the faster axis, as judged by the first leader that moves along both.
std::int64_t compare_speed(const Axis& a, const Axis& b, std::span<const int> leaders) {
  for (const int track : leaders) {
    const std::int64_t difference = std::abs(a.strides[track]) - std::abs(b.strides[track]);
    if (a.strides[track] != 0 && b.strides[track] != 0 && difference != 0) return difference;
  }
  return 0;
}

/// An insertion sort, since broadcasting makes the order a partial one.
void sort_by_speed(std::vector<Axis>& axes, std::span<const int> leaders) {
  for (auto next = axes.begin(); next != axes.end(); ++next) {
    auto place = next;
    for (auto earlier = next; earlier != axes.begin();) {
      const std::int64_t order = compare_speed(*next, *--earlier, leaders);
      if (order > 0) break;
      if (order < 0) place = earlier;
    }
    std::rotate(place, next, next + 1);
  }
}

void drop_unit_axes(Layout& layout) {
  std::erase_if(layout.axes, [](const Axis& axis) { return axis.extent == 1; });
}

}  // namespace

bool Layout::is_streamed(int track) const {
  return tracks[track].is_array() &&
         std::ranges::none_of(axes, [&](const Axis& axis) { return axis.strides[track] == 0; });
}

std::vector<int> Layout::memory_order(int track) const {
  std::vector<int> order(axes.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [&](int axis) {
    return static_cast<std::uint64_t>(std::abs(axes[axis].strides[track]) - 1);
  });
  return order;
}

bool Layout::needs_wide_indices() const {
  // The last block's threads count a little past the end.
  constexpr std::int64_t limit = (std::int64_t{1} << 31) - (1 << 20);
  std::int64_t count = 1;
  for (const Axis& axis : axes) count *= std::max<std::int64_t>(axis.extent, 1);
  for (int track = 0; track < track_count(); ++track) {
    std::int64_t lowest = tracks[track].origin;
    std::int64_t highest = lowest;
    for (const Axis& axis : axes) {
      (axis.strides[track] < 0 ? lowest : highest) += (axis.extent - 1) * axis.strides[track];
    }
    if (lowest < -limit || highest > limit) return true;
  }
  return count > limit;
}

std::int64_t volume(std::span<const Axis> axes) {
  std::int64_t product = 1;
  for (const Axis& axis : axes) product *= axis.extent;
  return product;
}

void merge_axes(Layout& layout) {
  drop_unit_axes(layout);
  std::vector<Axis> merged;
  for (Axis& axis : layout.axes) {
    if (!merged.empty() && continues(merged.back(), axis)) {
      merged.back().extent *= axis.extent;
    } else {
      merged.push_back(std::move(axis));
    }
  }
  // One element counts as contiguous, and so shares the commonest variant.
  if (merged.empty()) merged.push_back({1, std::vector<std::int64_t>(layout.tracks.size(), 1)});
  layout.axes = std::move(merged);
}

void follow_memory_order(Layout& layout, std::span<const int> leaders) {
  drop_unit_axes(layout);
  for (Axis& axis : layout.axes) run_forwards(layout, axis, leaders);
  sort_by_speed(layout.axes, leaders);
  merge_axes(layout);
}

}  // namespace kiln::codegen
