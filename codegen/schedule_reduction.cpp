// The host's half of device/kiln/reduce.cuh.
#include <algorithm>
#include <bit>

#include "codegen/knob.hpp"
#include "codegen/packing.hpp"
#include "codegen/schedule.hpp"

namespace kiln::codegen {
namespace {

/// With fewer outputs, short rows are too little work to deserve variants of their own.
constexpr std::int64_t many_outputs = 4096;
/// Bounds the chain of roundings in one thread, whatever the device's size.
constexpr std::int64_t max_chunks_a_thread = 256;
/// The last block's merge costs about as much as this many trips to memory.
constexpr std::int64_t trips_worth_a_split = 4;
/// The accumulator size that scratch is planned for. The kernel uses fewer splits for a larger one.
constexpr std::int64_t planned_total_bytes = 16;

std::int64_t power_above(std::int64_t value) {
  return static_cast<std::int64_t>(std::bit_ceil(static_cast<std::uint64_t>(value)));
}

/// Appends a track that is the coordinate along `axes[counted]`.
std::vector<Axis> with_coordinate(std::vector<Axis> axes, int counted) {
  for (int axis = 0; axis < std::ssize(axes); ++axis) axes[axis].strides.push_back(axis == counted);
  return axes;
}

class ReductionPlanner {
 public:
  explicit ReductionPlanner(const ScheduleRequest& request)
      : request_(request), layout_(request.layout) {
    for (const Axis& axis : layout_.axes) (axis.reduced ? reduced_ : kept_).push_back(axis);
    reduces_fast_axis_ = layout_.axes.front().reduced || volume(layout_.axes) <= 1;
    rows_ = reduces_fast_axis_ || request.general;
    for (std::vector<Axis>* side : {&reduced_, &kept_}) {
      if (side->empty()) side->push_back({1, std::vector<std::int64_t>(layout_.tracks.size())});
    }
    for (int track = 0; track < layout_.track_count(); ++track) {
      const Track& input = layout_.tracks[track];
      if (input.in_memory && input.is_written) continue;
      widest_ = std::max(widest_, input.element_size);
      if (layout_.is_streamed(track)) streamed_bytes_ += input.element_size;
    }
    if (widest_ == 0) widest_ = 4;
    streamed_bytes_ = std::max(streamed_bytes_, widest_);
    find_rival_axis();
  }

  Schedule plan() {
    Blocking& blocking = schedule_.blocking;
    blocking.kind = rows_ ? ScheduleKind::rows : ScheduleKind::columns;
    if (!request_.general) {
      blocking.rank = static_cast<int>(reduced_.size());
      blocking.kept_rank = static_cast<int>(kept_.size());
      blocking.wide = layout_.needs_wide_indices();
      choose_lanes();
      choose_slots();
    }
    for (int track = 0; track < layout_.track_count(); ++track) {
      schedule_.accesses.push_back({access_of(track, blocking.lanes)});
    }
    cut_into_chunks();
    arrange_threads();
    split();
    write_launch();
    schedule_.reason = reason();
    return std::move(schedule_);
  }

 private:
  const Axis& fast_axis() const { return layout_.axes.front(); }
  int lanes_a_row_pack() const { return rows_ ? schedule_.blocking.lanes : 1; }
  int totals_a_slot() const { return rows_ ? 1 : schedule_.blocking.lanes; }

  /// Looks for a streamed input whose fast axis is not the walk's. A block must then cover a few
  /// elements of that axis too, so that the L1 cache serves the rest of each line.
  void find_rival_axis() {
    for (int track = 0; track < layout_.track_count(); ++track) {
      if (!layout_.is_streamed(track) || layout_.tracks[track].is_written) continue;
      const auto rival = std::ranges::min_element(
          layout_.axes, {}, [&](const Axis& axis) { return std::abs(axis.strides[track]); });
      if (rival == layout_.axes.begin()) continue;
      std::vector<Axis>& side = rival->reduced ? reduced_ : kept_;
      const auto place = std::ranges::find(side, *rival);
      if (rival->reduced) {
        rival_reduced_axis_ = place - side.begin();
      } else if (rows_) {
        std::rotate(side.begin(), place, place + 1);
        has_rival_kept_axis_ = true;
      }
      return;
    }
  }

  Access access_of(int track, int lanes) const {
    const Access access = access_within_rows(layout_.tracks[track], track, layout_.axes, 0, lanes);
    const bool slides_back = !rows_ && fast_axis().extent % lanes != 0;
    return access == Access::vector && slides_back ? Access::shifted : access;
  }

  /// Whether packs of that length leave too much over at the end of each row.
  bool is_ragged(int lanes) const {
    const std::int64_t extent = fast_axis().extent;
    const std::int64_t over = extent % lanes;
    if (over == 0) return false;
    if (!rows_) return extent < lanes || 3 * (lanes - over) > extent;
    // Leftovers are loaded one at a time: side by side for one row, in turn for several.
    if (reduced_.size() > 1) return knob("raggedmany", 128) * over > extent;
    return volume(kept_) >= many_outputs && extent < knob("raggedone", 8) * lanes;
  }

  bool suits(int track, int lanes) const {
    const Track& operand = layout_.tracks[track];
    if (operand.in_memory) {
      // Outputs are stored lane by lane, which shows once they are a large share of the traffic.
      const bool stores_matter = !rows_ && volume(reduced_) < knob("storesmatter", 16) && volume(kept_) >= many_outputs;
      return operand.is_written && (!stores_matter || lanes * operand.element_size <= 4);
    }
    if (!layout_.is_streamed(track)) return true;
    const Access access = access_of(track, lanes);
    // For whole words, single lanes are as good as a shifted pack and have no ragged end.
    return is_efficient(operand, access, lanes) &&
           (access != Access::shifted || operand.element_size < 4);
  }

  void choose_lanes() {
    if (request_.indexes_by_position || volume(reduced_) == 0) return;
    int& lanes = schedule_.blocking.lanes;
    // Each lane of a column pack needs registers for a total.
    for (lanes = std::min(vector_bytes / widest_, rows_ ? 16 : 8); lanes > 1; lanes /= 2) {
      bool suitable = !is_ragged(lanes);
      for (int track = 0; track < layout_.track_count(); ++track) suitable &= suits(track, lanes);
      if (suitable) return;
    }
  }

  /// A thread wants 64 bytes in flight, as far as compile time allows. If its output has too few
  /// terms for that, it takes several outputs.
  void choose_slots() {
    Blocking& blocking = schedule_.blocking;
    const int max_elements = blocking.lanes > 1 ? knob("packcap", 32) : (streamed_bytes_ < 4 ? 16 : knob("scalarcap", 8));
    const int elements = std::min(knob("inflight", 64) / streamed_bytes_, max_elements);
    const auto packs = static_cast<int>(std::bit_floor<unsigned>(std::max(elements / blocking.lanes, 1)));
    blocking.slots = packs;
    const std::int64_t terms = volume(reduced_) / lanes_a_row_pack();
    if (volume(kept_) < many_outputs || terms >= packs) return;
    blocking.slots = static_cast<int>(power_above(terms));
    blocking.kept_slots = std::min(packs / blocking.slots, std::max(8 / totals_a_slot(), 1));
  }

  /// The outermost axis that fills the slots well, since neighbouring threads share the others.
  int choose_slot_axis(const std::vector<Axis>& packed) const {
    if (rival_reduced_axis_) return *rival_reduced_axis_;
    const auto filled_percent = [&](int axis) {
      const std::int64_t extent = std::max<std::int64_t>(packed[axis].extent, 1);
      return std::min<std::int64_t>(100 * extent / round_up(extent, schedule_.blocking.slots), 90);
    };
    int best = 0;
    for (int axis = 1; axis < std::ssize(packed); ++axis) {
      if (filled_percent(axis) >= filled_percent(best)) best = axis;
    }
    return best;
  }

  void cut_into_chunks() {
    const int lanes = lanes_a_row_pack();
    const int slots = schedule_.blocking.slots;
    std::vector<Axis> packed = reduced_;
    packed.front() = coarsened(packed.front(), lanes);
    packed.front().extent = reduced_.front().extent / lanes;

    const int slot_axis = choose_slot_axis(packed);
    chunks_ = with_coordinate(packed, slot_axis);
    Axis& spread = chunks_[slot_axis];
    slot_limit_ = spread.extent;
    if (rival_reduced_axis_) {
      slot_step_ = spread.strides;
      spread = coarsened(spread, slots);
      return;
    }
    // Slots lie far apart, so that adjacent chunks are adjacent in memory. They start on a line.
    std::int64_t apart = divide_up(spread.extent, slots);
    const std::int64_t line = 128 / (lanes * widest_);
    if (slots > 1 && apart >= 8 * line) apart = round_up(apart, line);
    slot_step_ = coarsened(spread, std::max<std::int64_t>(apart, 1)).strides;
    spread.extent = apart;
  }

  std::int64_t kept_count() const {
    return volume(kept_) / kept_.front().extent * divide_up(kept_.front().extent, totals_a_slot());
  }

  std::int64_t wanted_threads() const {
    const std::int64_t to_fill = std::int64_t{request_.multiprocessors} * knob("smthreads", 2048);
    return std::max(to_fill, kept_count() * volume(chunks_) / max_chunks_a_thread);
  }

  void arrange_threads() {
    const std::int64_t owners = divide_up(kept_count(), schedule_.blocking.kept_slots);
    const std::int64_t chunks = std::max<std::int64_t>(volume(chunks_), 1);
    const std::int64_t to_fill_device = divide_up(wanted_threads(), owners);
    if (rows_) {
      arrange_rows(owners, chunks, to_fill_device);
    } else {
      arrange_columns(owners, chunks, to_fill_device);
    }
    schedule_.threads = static_cast<int>(kept_lanes_ * reduced_lanes_);
    schedule_.blocks = divide_up(owners, kept_lanes_);
  }

  /// A warp a row coalesces, and merges with no barrier. More lanes serve only to fill the device.
  void arrange_rows(std::int64_t owners, std::int64_t chunks, std::int64_t to_fill_device) {
    // Where a short run is followed in memory by other outputs' terms, the block takes those too.
    const std::int64_t run_bytes = (reduces_fast_axis_ ? std::max<std::int64_t>(fast_axis().extent, 1) : 1) * widest_;
    const bool interleaved = !reduces_fast_axis_ || reduced_.size() > 1;
    std::int64_t neighbours = interleaved ? divide_up(knob("neighbours", 512), run_bytes) : 1;
    if (has_rival_kept_axis_) neighbours = std::max<std::int64_t>(neighbours, 16);
    const std::int64_t most = block_threads / power_above(std::min({neighbours, owners, std::int64_t{block_threads}}));
    reduced_lanes_ = power_above(std::min({std::max<std::int64_t>(to_fill_device, knob("rowlanes", 32)), chunks, most}));
    kept_lanes_ = block_threads / reduced_lanes_;
  }

  /// Kept lanes span a long run of the fast axis, or all of a short one; the rest share the terms.
  void arrange_columns(std::int64_t owners, std::int64_t chunks, std::int64_t to_fill_device) {
    const std::int64_t pack_bytes = std::int64_t{schedule_.blocking.lanes} * widest_;
    const std::int64_t row_packs = divide_up(fast_axis().extent, schedule_.blocking.lanes);
    const std::int64_t row_bytes = row_packs * pack_bytes;
    // Few columns mean many splits, and narrow blocks leave more lanes to merge them.
    const std::int64_t run_bytes = row_bytes >= 4096 ? knob("colrun", 512) : knob("colrunsmall", 128);
    const std::int64_t run_packs = std::min<std::int64_t>(divide_up(run_bytes, pack_bytes), 64);
    const std::int64_t fewest_kept = row_packs < 2 * run_packs ? row_packs : run_packs;

    const std::int64_t to_coalesce = divide_up(knob("colcoalesce", 256), row_bytes);
    const std::int64_t wanted = std::max(to_fill_device, rival_reduced_axis_ ? std::max<std::int64_t>(to_coalesce, 4) : to_coalesce);
    reduced_lanes_ = std::min({wanted, chunks, block_threads / fewest_kept});
    kept_lanes_ = std::min(block_threads / reduced_lanes_ / fewest_kept * fewest_kept, owners);
    reduced_lanes_ = std::min(block_threads / kept_lanes_, chunks);
  }

  std::int64_t scratch_a_total() const {
    return (scratch_bytes - scratch_counter_bytes) / (schedule_.blocks * kept_lanes_ * totals_a_slot());
  }

  void split() {
    const std::int64_t trips = std::max<std::int64_t>(divide_up(volume(chunks_), reduced_lanes_), 1);
    std::int64_t splits = 1;
    if (trips > trips_worth_a_split && schedule_.blocking.kept_slots == 1 &&
        schedule_.blocks <= scratch_groups) {
      constexpr std::int64_t max_grid_y = 65535;
      splits = std::min({wanted_threads() / (schedule_.blocks * block_threads),
                         scratch_a_total() / planned_total_bytes, max_grid_y});
    }
    const std::int64_t trips_a_split = std::max<std::int64_t>(divide_up(trips, std::max<std::int64_t>(splits, 1)), std::min<std::int64_t>(trips, knob("mintrips", 1)));
    chunks_a_split_ = trips_a_split * reduced_lanes_;
    schedule_.splits = static_cast<int>(divide_up(trips, trips_a_split));
  }

  void write_launch() {
    const Blocking& blocking = schedule_.blocking;
    LaunchWords& words = schedule_.structs.emplace_back(blocking.wide);
    std::vector<std::int64_t> origins = origins_of(layout_.tracks);
    origins.push_back(0);

    std::vector<Axis> kept = with_coordinate(kept_, 0);
    const std::vector<std::int64_t> kept_steps = kept.front().strides;
    kept.front() = coarsened(kept.front(), totals_a_slot());
    words.add_walk(kept, blocking.kept_rank, origins, kept_steps);
    words.add(kept_count());
    words.add(kept_.front().extent);

    std::vector<Axis> leftovers = with_coordinate(reduced_, -1);
    const std::vector<std::int64_t> lane_steps = rows_ ? leftovers.front().strides : kept_steps;
    std::ranges::fill(origins, 0);
    words.add_walk(chunks_, blocking.rank, origins, lane_steps);
    words.add(volume(chunks_));
    words.add(slot_step_);
    words.add(slot_limit_);

    Axis& row = leftovers.front();
    const std::int64_t packed = row.extent / lanes_a_row_pack() * lanes_a_row_pack();
    row.extent -= packed;
    std::ranges::transform(row.strides, origins.begin(), [&](auto step) { return step * packed; });
    words.add_walk(leftovers, blocking.rank, origins, lane_steps);
    words.add(volume(leftovers));

    words.add_divider(rows_ ? reduced_lanes_ : kept_lanes_);
    words.add(rows_ ? kept_lanes_ : reduced_lanes_);
    words.add(power_above(reduced_lanes_) / 2);
    words.add(chunks_a_split_);
    words.add(scratch_a_total());
  }

  std::string_view reason() const {
    if (request_.general) return "the general variant serves every layout";
    if (schedule_.splits > 1) {
      return rows_ ? "the fast axis is reduced, and too few rows to fill the device are each split over blocks"
                   : "the fast axis is kept, and too few columns to fill the device are each split over blocks";
    }
    if (schedule_.blocking.kept_slots > 1) return "each output has few terms, so a thread takes several outputs";
    return rows_ ? "the fast axis is reduced, so neighbouring threads share a row"
                 : "the fast axis is kept, so neighbouring threads take neighbouring columns";
  }

  const ScheduleRequest& request_;
  const Layout& layout_;
  std::vector<Axis> kept_;
  std::vector<Axis> reduced_;
  bool reduces_fast_axis_ = true;
  bool rows_ = true;
  int widest_ = 0;
  int streamed_bytes_ = 0;
  std::optional<int> rival_reduced_axis_;
  bool has_rival_kept_axis_ = false;

  Schedule schedule_;
  std::vector<Axis> chunks_;
  std::vector<std::int64_t> slot_step_;
  std::int64_t slot_limit_ = 0;
  std::int64_t kept_lanes_ = 1;
  std::int64_t reduced_lanes_ = 1;
  std::int64_t chunks_a_split_ = 1;
};

}  // namespace

Schedule schedule_reduction(const ScheduleRequest& request) {
  return ReductionPlanner(request).plan();
}

}  // namespace kiln::codegen
