// The host's half of device/kiln/map_tiled.cuh.
#include <algorithm>
#include <bit>
#include <numeric>

#include "codegen/packing.hpp"
#include "codegen/schedule.hpp"
#include "codegen/tile.hpp"

namespace kiln::codegen {
namespace {

/// Beyond this, a warp's transposed accesses to shared memory fall into too few banks.
constexpr int max_lanes = 4;
/// With more, even the smallest box would not fit a block.
constexpr int max_staged = 3;

/// How many bytes of a track the flat walk covers before it first jumps out of the track's own
/// order. Nothing if it never does.
std::optional<std::int64_t> bytes_in_order(const Layout& layout, int track) {
  std::int64_t bytes = layout.tracks[track].element_size;
  for (auto axis = layout.axes.begin(); axis != layout.axes.end() && bytes > 0; ++axis) {
    const bool skips_a_faster_one =
        std::any_of(axis + 1, layout.axes.end(), [&](const Axis& later) {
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
  explicit TiledPlanner(const Layout& layout)
      : layout_(layout), wide_(layout.needs_wide_indices()) {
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
    int elements = elements_a_thread();
    Schedule schedule{.reason = reason()};
    choose_packs(schedule, std::min(elements, max_lanes));
    TileOrder& output = orders_.front();
    output.is_realigned = output.lanes == 1 && has_unaligned_rows();

    tile_ = choose_tile(layout_, orders_, elements);
    if (wants_double_box(elements)) {
      elements *= 2;
      tile_ = choose_tile(layout_, orders_, elements);
    }
    lay_out_repeats();
    const int lanes = orders_.front().lanes;
    schedule.blocking = {.kind = ScheduleKind::tiled,
                         .lanes = lanes,
                         .slots = elements / lanes,
                         .rank = layout_.rank(),
                         .wide = wide_,
                         .realigned = output.is_realigned};

    std::vector<ViewTrack> tracks;
    for (int track = 0; track < layout_.track_count(); ++track) {
      const TileOrder* const order = staged_order(track);
      tracks.push_back(order != nullptr ? in_copy(*order) : in_memory(track));
    }
    LaunchWords& launch = schedule.structs.emplace_back(wide_);
    schedule.blocks = add_grid(launch);
    tracks.push_back(repeats_);
    add_view(launch, orders_.front(), tracks, elements);
    launch.add(guards_);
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
    if (!bytes || *bytes >= 1024) return;
    const Track& operand = layout_.tracks[track];
    const bool is_staged =
        *bytes < sector_bytes && !operand.is_written && staged_.size() < max_staged;
    if (is_staged) staged_.emplace_back(track, orders_.size());
    orders_.push_back({layout_.memory_order(track), operand.element_size, 1, is_staged});
  }

  const TileOrder* staged_order(int track) const {
    for (const auto& [staged, order] : staged_) {
      if (staged == track) return &orders_[order];
    }
    return nullptr;
  }

  std::string_view reason() const {
    if (!staged_.empty())
      return "an input's fast axis is not the output's, so it crosses shared memory";
    if (orders_.size() > 1)
      return "the operands agree only on short runs, which a box keeps together";
    return "a large operand is broadcast, so its repeats are visited while it is cached";
  }

  int bytes_an_element() const {
    int bytes = 0;
    for (const Track& track : layout_.tracks) bytes += track.element_size;
    return bytes;
  }

  /// As many as leave registers and shared memory for several blocks on a multiprocessor.
  int elements_a_thread() const {
    const int bytes = bytes_an_element();
    int staged_bytes = 0;
    for (const auto& [track, order] : staged_) staged_bytes += layout_.tracks[track].element_size;
    int elements = 16;
    while (elements > 1 && (elements * bytes > 192 || elements * staged_bytes > 64)) elements /= 2;
    return elements;
  }

  /// It takes longer to compile. That pays for packs of bytes, and where the extents leave a box of
  /// narrow elements partly empty.
  bool wants_double_box(int elements) const {
    const int bytes = bytes_an_element();
    if (bytes <= 3 && orders_.front().lanes == max_lanes) return true;
    return bytes <= 4 && 5 * element_count(tile_) < std::int64_t{4} * block_threads * elements;
  }

  /// Rotating costs instructions, which single bytes cannot spare, and needs runs of some length.
  bool has_unaligned_rows() const {
    const auto written = std::ranges::find_if(layout_.tracks, &Track::is_written);
    if (written == layout_.tracks.end() || written->element_size < 2 ||
        layout_.axes[0].extent < 64) {
      return false;
    }
    const auto track = static_cast<int>(written - layout_.tracks.begin());
    return access_of(track, 0, sector_bytes / written->element_size) == Access::shifted;
  }

  Access access_of(int track, int fast, int lanes) const {
    return access_within_rows(layout_.tracks[track], track, layout_.axes, fast, lanes);
  }

  int widest_pack(int fast, int lanes, auto suits) const {
    while (lanes > 1 && (layout_.axes[fast].extent % lanes != 0 || !suits(lanes))) lanes /= 2;
    return lanes;
  }

  /// Bytes come as shifted words where they are not aligned. Boxes then hold whole words, which
  /// wastes little of a long axis.
  Fetch choose_fetch(int track, int fast, int most) const {
    const int lanes = widest_pack(
        fast, most, [&](int tried) { return access_of(track, fast, tried) == Access::vector; });
    const Axis& axis = layout_.axes[fast];
    const bool shifts = layout_.tracks[track].element_size == 1 && lanes < most &&
                        most == max_lanes && axis.strides[track] == 1 && axis.extent >= 32;
    return {shifts ? most : lanes, shifts};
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
      const Fetch fetch = choose_fetch(track, orders_[order].axes.front(), most);
      orders_[order].lanes = fetch.lanes;
      orders_[order].read_lanes = orders_.front().lanes;
      schedule.accesses[track] = {Access::staged, fetch};
    }
  }

  /// A field holds `2^bits - 1 - coordinate`. The last box adds how far it slid back, and so
  /// carries into the guard bit wherever it repeats its neighbour.
  void lay_out_repeats() {
    repeats_.strides = Dims::filled(layout_.rank(), 0);
    int shift = thread_field_bits;
    for (int axis = 0; axis < layout_.rank(); ++axis) {
      const int bits = field_bits(layout_, tile_, axis);
      if (bits == 0) continue;
      const std::int64_t guard = std::int64_t{1} << (shift + bits - 1);
      repeats_.strides[axis] = -(std::int64_t{1} << shift);
      repeats_.origin += guard + repeats_.strides[axis];
      guards_ |= guard;
      shift += bits;
    }
  }

  ViewTrack in_memory(int track) const {
    ViewTrack view;
    for (const Axis& axis : layout_.axes) view.strides.push_back(axis.strides[track]);
    return view;
  }

  ViewTrack in_copy(const TileOrder& order) const { return {0, staged_copy(tile_, order).strides}; }

  std::int64_t boxes_along(int axis) const {
    return divide_up(layout_.axes[axis].extent, tile_[axis]);
  }

  /// Boxes that share memory run close in time: first the repeats of a broadcast operand, then the
  /// neighbours that a run was cut from, the output's before the inputs'.
  std::vector<int> grid_order() const {
    std::vector<int> axes = orders_.front().axes;
    std::ranges::stable_sort(axes, {}, [&](int axis) {
      if (rereads_from_memory(layout_, axis)) return 0;
      const bool is_cut = std::ranges::any_of(
          orders_, [&](const TileOrder& order) { return cut_axis(layout_, tile_, order) == axis; });
      return is_cut ? 1 : 2;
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
      const std::int64_t overhang = boxes_along(axis) * tile_[axis] - layout_.axes[axis].extent;
      for (const std::int64_t stride : layout_.axes[axis].strides) words.add(-overhang * stride);
      words.add(-overhang * repeats_.strides[axis]);
    }
    return volume(axes);
  }

  void add_view(LaunchWords& words, const TileOrder& order, const std::vector<ViewTrack>& tracks,
                int elements) const {
    const Cover covered = cover(tile_, order);
    std::vector<Axis> threads;
    for (const int axis : order.axes) {
      Axis& along = threads.emplace_back(Axis{covered.threads[axis]});
      for (const ViewTrack& track : tracks) {
        along.strides.push_back(track.strides[axis] * tile_[axis] / covered.packs[axis]);
      }
    }
    std::vector<std::int64_t> origins;
    std::vector<std::int64_t> lane_steps;
    for (const ViewTrack& track : tracks) {
      origins.push_back(track.origin);
      lane_steps.push_back(track.strides[order.axes.front()]);
    }
    words.add_walk(threads, layout_.rank(), origins, lane_steps);
    words.add(volume(threads) - 1);
    for (int slot = 0; slot < elements / order.lanes; ++slot) {
      words.add(slot_offsets(order, covered, threads, slot));
    }
  }

  /// A slot's part of each track. One that is not needed repeats an earlier one.
  std::vector<std::int64_t> slot_offsets(const TileOrder& order, const Cover& covered,
                                         const std::vector<Axis>& threads,
                                         std::int64_t slot) const {
    std::vector<std::int64_t> offsets(threads.front().strides.size());
    std::int64_t repeating_threads = 0;
    for (std::size_t at = 0; at < threads.size(); ++at) {
      const int axis = order.axes[at];
      const std::int64_t wanted = slot % covered.slots[axis] * covered.threads[axis];
      const std::int64_t start = std::min(wanted, covered.packs[axis] - covered.threads[axis]);
      for (std::size_t track = 0; track < offsets.size(); ++track) {
        offsets[track] += start * threads[at].strides[track];
      }
      // Only the slowest axis that has threads can slide, so the repeats are the first threads.
      repeating_threads += (wanted - start) * volume(std::span(threads).first(at));
      slot /= covered.slots[axis];
    }
    if (&order == orders_.data()) offsets.back() += slot > 0 ? block_threads : repeating_threads;
    return offsets;
  }

  const Layout& layout_;
  bool wide_;
  std::vector<TileOrder> orders_;                    ///< The output's first.
  std::vector<std::pair<int, std::size_t>> staged_;  ///< A track, and its place in `orders_`.
  Dims tile_;
  ViewTrack repeats_;
  std::int64_t guards_ =
      std::int64_t{3} * block_threads;  ///< The thread field has two: a repeat, and idle.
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
