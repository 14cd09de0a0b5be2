// The host's half of device/kiln/map_tiled.cuh.
#include <algorithm>
#include <bit>
#include <numeric>

#include "codegen/knob.hpp"
#include "codegen/packing.hpp"
#include "codegen/schedule.hpp"
#include "codegen/tile.hpp"

namespace kiln::codegen {
namespace {

/// Beyond this, a warp's transposed accesses to shared memory fall into too few banks.
constexpr int max_lanes = 4;
/// With more, even the smallest box would not fit a block.
constexpr int max_staged = 3;
/// Marks an unused slot or an idle thread. Two of them carry into the next guard bit.
constexpr std::int64_t out_of_bounds = 1 << 30;

/// The axes in a track's own memory order. Those it is broadcast along come last.
std::vector<int> memory_order(const Layout& layout, int track) {
  std::vector<int> axes(layout.rank());
  std::iota(axes.begin(), axes.end(), 0);
  std::ranges::stable_sort(axes, {}, [&](int axis) {
    return static_cast<std::uint64_t>(std::abs(layout.axes[axis].strides[track]) - 1);
  });
  return axes;
}

/// How many bytes of a track the flat walk covers before it first jumps out of the track's own
/// order. Nothing if it never does.
std::optional<std::int64_t> bytes_in_order(const Layout& layout, int track) {
  std::int64_t bytes = layout.tracks[track].element_size;
  for (auto axis = layout.axes.begin(); axis != layout.axes.end() && bytes > 0; ++axis) {
    const bool skips_a_faster_one = std::any_of(axis + 1, layout.axes.end(), [&](const Axis& later) {
      return later.strides[track] != 0 &&
             std::abs(later.strides[track]) < std::abs(axis->strides[track]);
    });
    if (skips_a_faster_one) return bytes;
    bytes *= axis->extent;
  }
  return std::nullopt;
}

/// Whether the flat walk would come back to a broadcast operand after the L2 cache has lost it.
bool rereads_from_memory(const Layout& layout, int axis) {
  constexpr std::int64_t cached_bytes = 2 << 20;
  for (int track = 0; track < layout.track_count(); ++track) {
    std::int64_t bytes = layout.tracks[track].element_size;
    for (const Axis& faster : std::span(layout.axes).first(axis)) {
      if (faster.strides[track] != 0) bytes *= faster.extent;
    }
    if (layout.axes[axis].strides[track] == 0 && bytes > cached_bytes) return true;
  }
  return false;
}

/// A track of one view: its value at the box's corner, and its stride along each axis.
struct ViewTrack {
  std::int64_t origin = 0;
  Dims strides;
};

class TiledPlanner {
 public:
  explicit TiledPlanner(const Layout& layout) : layout_(layout), wide_(layout.needs_wide_indices()) {
    TileOrder& output = orders_.emplace_back(TileOrder{std::vector<int>(layout.rank())});
    std::iota(output.axes.begin(), output.axes.end(), 0);
    const auto written = std::ranges::find_if(layout.tracks, &Track::is_written);
    output.element_size =
        written != layout.tracks.end() ? written->element_size : widest_element(layout.tracks);
    for (int track = 0; track < layout.track_count(); ++track) add_order(track);
  }

  bool is_worthwhile() const {
    for (int axis = 0; axis < layout_.rank(); ++axis) {
      if (rereads_from_memory(layout_, axis)) return true;
    }
    return orders_.size() > 1;
  }

  Schedule plan() {
    const int elements = elements_a_thread();
    Schedule schedule{.reason = reason()};
    choose_packs(schedule, std::min(elements, max_lanes));
    tile_ = choose_tile(layout_, orders_, elements);
    lay_out_bounds();
    const int lanes = orders_.front().lanes;
    schedule.blocking = {.kind = ScheduleKind::tiled,
                         .lanes = lanes,
                         .slots = elements / lanes,
                         .rank = layout_.rank(),
                         .wide = wide_};

    std::vector<ViewTrack> tracks;
    for (int track = 0; track < layout_.track_count(); ++track) {
      const TileOrder* const order = staged_order(track);
      tracks.push_back(order != nullptr ? in_copy(*order) : in_memory(track));
    }
    LaunchWords& launch = schedule.structs.emplace_back(wide_);
    schedule.blocks = add_grid(launch);
    add_view(launch, orders_.front(), tracks, elements);
    for (int track = 0; track < layout_.track_count(); ++track) {
      if (const TileOrder* const order = staged_order(track)) {
        add_view(schedule.structs.emplace_back(wide_), *order, {in_memory(track), in_copy(*order)},
                 elements);
      }
    }
    return schedule;
  }

 private:
  /// Short runs waste the ends of the memory's 64-byte pieces unless their neighbours follow soon,
  /// and very short ones do not even coalesce.
  void add_order(int track) {
    const std::optional<std::int64_t> bytes = bytes_in_order(layout_, track);
    if (!bytes || *bytes >= knob("tilebelow", 1024)) return;
    const Track& operand = layout_.tracks[track];
    const bool is_staged = *bytes < knob("stagebelow", 32) && !operand.is_written && staged_.size() < max_staged;
    if (is_staged) staged_.emplace_back(track, orders_.size());
    orders_.push_back({memory_order(layout_, track), operand.element_size, 1, is_staged});
  }

  const TileOrder* staged_order(int track) const {
    for (const auto& [staged, order] : staged_) {
      if (staged == track) return &orders_[order];
    }
    return nullptr;
  }

  std::string_view reason() const {
    if (!staged_.empty()) return "an input's fast axis is not the output's, so it crosses shared memory";
    if (orders_.size() > 1) return "the operands agree only on short runs, which a box keeps together";
    return "a large operand is broadcast, so its repeats are visited while it is cached";
  }

  /// As many as leave registers and shared memory for several blocks on a multiprocessor.
  int elements_a_thread() const {
    int bytes = 0;
    int staged_bytes = 0;
    for (int track = 0; track < layout_.track_count(); ++track) {
      const int size = layout_.tracks[track].element_size;
      bytes += size;
      if (staged_order(track) != nullptr) staged_bytes += size;
    }
    int elements = knob("tileelements", 16);
    while (elements > 1 && (elements * bytes > knob("tilebytes", 192) || elements * staged_bytes > 64)) elements /= 2;
    return elements;
  }

  Access access_of(int track, int fast, int lanes) const {
    return access_within_rows(layout_.tracks[track], track, layout_.axes, fast, lanes);
  }

  int widest_pack(int fast, int lanes, auto suits) const {
    while (lanes > 1 && (layout_.axes[fast].extent % lanes != 0 || !suits(lanes))) lanes /= 2;
    return lanes;
  }

  void choose_packs(Schedule& schedule, int most) {
    most = std::min(most, vector_bytes / widest_element(layout_.tracks));
    orders_.front().lanes = widest_pack(0, most, [&](int lanes) {
      for (int track = 0; track < layout_.track_count(); ++track) {
        if (staged_order(track) == nullptr && layout_.is_streamed(track) &&
            !is_efficient(layout_.tracks[track], access_of(track, 0, lanes), lanes)) {
          return false;
        }
      }
      return true;
    });
    for (int track = 0; track < layout_.track_count(); ++track) {
      schedule.accesses.push_back({access_of(track, 0, orders_.front().lanes)});
    }
    for (const auto& [track, order] : staged_) {
      const int fast = orders_[order].axes.front();
      orders_[order].lanes = widest_pack(
          fast, most, [&](int lanes) { return access_of(track, fast, lanes) == Access::vector; });
      schedule.accesses[track] = {Access::staged, orders_[order].lanes};
    }
  }

  /// A field holds `coordinate + 2^bits - limit`, and so reaches its guard bit at the limit.
  void lay_out_bounds() {
    bounds_.strides = Dims::filled(layout_.rank(), 0);
    int shift = 0;
    for (int axis = 0; axis < layout_.rank(); ++axis) {
      if (tile_[axis] == 1) continue;
      // Threads and slots overhang the box by less than its own extent.
      const auto bits = static_cast<int>(std::bit_width(static_cast<unsigned>(2 * tile_[axis] - 1)));
      bounds_.strides[axis] = std::int64_t{1} << shift;
      bounds_.origin += ((1 << bits) - tile_[axis]) << shift;
      guards_ |= std::int64_t{1} << (shift + bits);
      shift += bits + 1;
    }
  }

  ViewTrack in_memory(int track) const {
    ViewTrack view;
    for (const Axis& axis : layout_.axes) view.strides.push_back(axis.strides[track]);
    return view;
  }

  ViewTrack in_copy(const TileOrder& order) const { return {0, staged_copy(tile_, order).strides}; }

  std::int64_t boxes_along(int axis) const { return divide_up(layout_.axes[axis].extent, tile_[axis]); }

  /// Boxes that share memory run close in time: first the repeats of a broadcast operand, then the
  /// neighbours that a run was cut from.
  std::vector<int> grid_order() const {
    std::vector<int> axes = orders_.front().axes;
    std::ranges::stable_sort(axes, {}, [&](int axis) {
      if (rereads_from_memory(layout_, axis)) return std::int64_t{0};
      const bool is_cut = std::ranges::any_of(
          orders_, [&](const TileOrder& order) { return cut_axis(layout_, tile_, order) == axis; });
      if (knob("gridorder", 0) == 1) return is_cut ? std::int64_t{1} : 2;
      if (knob("gridorder", 0) == 2) return is_cut ? std::int64_t{10} - axis : 20;
      return is_cut ? boxes_along(axis) : std::numeric_limits<std::int64_t>::max();
    });
    return axes;
  }

  std::int64_t add_grid(LaunchWords& words) const {
    const std::vector<int> order = grid_order();
    std::vector<Axis> axes;
    for (const int axis : order) {
      axes.push_back(coarsened(layout_.axes[axis], tile_[axis]));
      axes.back().strides.push_back(0);
    }
    std::vector<std::int64_t> origins = origins_of(layout_.tracks);
    origins.push_back(0);
    words.add_walk(axes, layout_.rank(), origins, axes.front().strides);
    for (const int axis : order) {
      const std::int64_t missing = boxes_along(axis) * tile_[axis] - layout_.axes[axis].extent;
      words.add(missing * bounds_.strides[axis]);
    }
    return volume(axes);
  }

  void add_view(LaunchWords& words, const TileOrder& order, std::vector<ViewTrack> tracks,
                int elements) const {
    tracks.push_back(bounds_);
    const auto axis_of = [&](int axis) {
      Axis along;
      for (const ViewTrack& track : tracks) along.strides.push_back(track.strides[axis]);
      return along;
    };
    const Cover covered = cover(tile_, order);
    std::vector<Axis> threads;
    std::vector<Axis> slots;
    for (const int axis : order.axes) {
      threads.push_back(coarsened(axis_of(axis), axis == order.axes.front() ? order.lanes : 1));
      slots.push_back(coarsened(threads.back(), covered.threads[axis]));
      threads.back().extent = covered.threads[axis];
      slots.back().extent = covered.slots[axis];
    }

    std::vector<std::int64_t> origins;
    for (const ViewTrack& track : tracks) origins.push_back(track.origin);
    words.add_walk(threads, layout_.rank(), origins, axis_of(order.axes.front()).strides);
    words.add(volume(threads));
    for (int slot = 0; slot < elements / order.lanes; ++slot) {
      std::vector<std::int64_t> offsets(tracks.size());
      std::int64_t rest = slot;
      for (const Axis& axis : slots) {
        for (std::size_t track = 0; track < offsets.size(); ++track) {
          offsets[track] += rest % axis.extent * axis.strides[track];
        }
        rest /= axis.extent;
      }
      if (rest > 0) offsets.back() = out_of_bounds;
      words.add(offsets);
    }
    words.add(guards_);
  }

  const Layout& layout_;
  bool wide_;
  std::vector<TileOrder> orders_;                    ///< The output's first.
  std::vector<std::pair<int, std::size_t>> staged_;  ///< A track, and its place in `orders_`.
  Dims tile_;
  ViewTrack bounds_;
  std::int64_t guards_ = 3 * out_of_bounds;
};

}  // namespace

std::optional<Schedule> schedule_tiled(const ScheduleRequest& request) {
  if (request.general || request.indexes_by_position || request.pinned_block_size ||
      request.layout.rank() == 1 || std::ranges::any_of(request.layout.tracks, &Track::in_memory)) {
    return std::nullopt;
  }
  TiledPlanner planner(request.layout);
  return planner.is_worthwhile() ? std::optional(planner.plan()) : std::nullopt;
}

}  // namespace kiln::codegen
