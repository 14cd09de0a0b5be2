// The host's half of device/kiln/reduce.cuh: how threads and blocks share a reduction's work.
#include <algorithm>

#include "codegen/chunks.hpp"
#include "codegen/folding.hpp"
#include "codegen/kept_walk.hpp"
#include "codegen/packing.hpp"
#include "codegen/reduction_shape.hpp"

namespace kiln::codegen {
namespace {

/// Bounds the chain of roundings in one thread, whatever the device's size.
constexpr std::int64_t max_trips = 256;
/// Fewer do not repay a block's start and its merge.
constexpr std::int64_t least_trips_a_wave = 8;
/// The last block's merge costs about as much as this many trips to memory.
constexpr std::int64_t trips_worth_a_split = 4;
/// The accumulator size that scratch is planned for. The kernel uses fewer splits for a larger one.
constexpr std::int64_t planned_total_bytes = 16;
constexpr std::int64_t max_grid_y = 65535;
constexpr std::int64_t threads = block_threads;

class ReductionPlanner {
 public:
  /// With a folding, the request and the shape are those of its columns.
  ReductionPlanner(const ScheduleRequest& request, ReductionShape shape,
                   const Folding* folding = nullptr)
      : request_(request),
        shape_(std::move(shape)),
        blocking_(shape_.blocking),
        folding_(folding),
        terms_(shape_.reduced),
        kept_(shape_, request.layout) {
    terms_.front() = in_whole_steps(terms_.front(), shape_.terms_a_pack());
    chunks_ = std::max<std::int64_t>(divide_up(volume(terms_), blocking_.slots), 1);
    if (folding != nullptr) kept_.cut_into_blocks(folding->packs_a_block());
    owners_ = divide_up(kept_.count(), blocking_.kept_slots);
  }

  Schedule plan() {
    if (folding_ != nullptr) {
      kept_lanes_ = folding_->packs_a_block();
      reduced_lanes_ = threads / kept_lanes_;
    } else {
      shape_.is_rows() ? arrange_rows() : arrange_columns();
    }
    blocks_ = divide_up(owners_, kept_lanes_);
    const Chunks chunks({terms_, blocking_.slots, reduced_lanes_, lanes_before_rival(),
                         !shape_.is_rows() && shape_.has_reduced_rival});
    split(chunks.count());
    return {.blocking = blocking_,
            .accesses = shape_.accesses,
            .structs = {launch_words(chunks)},
            .blocks = blocks_,
            .splits = static_cast<int>(splits_),
            .threads = static_cast<int>(kept_lanes_ * reduced_lanes_),
            .reason = reason()};
  }

 private:
  std::int64_t pack_bytes() const { return std::int64_t{blocking_.lanes} * shape_.widest_input; }

  std::int64_t threads_a_wave() const {
    return std::int64_t{request_.multiprocessors} * request_.resident_blocks * threads;
  }

  std::int64_t trips_of_one_wave() const { return owners_ * chunks_ / threads_a_wave(); }

  /// Blocks that start at different times keep the bus busy while others merge.
  std::int64_t most_waves() const {
    return std::clamp<std::int64_t>(trips_of_one_wave() / least_trips_a_wave, 1, 6);
  }

  std::int64_t wanted_threads(std::int64_t waves) const {
    return std::max(waves * threads_a_wave(), owners_ * chunks_ / max_trips);
  }

  std::int64_t lanes_to_fill_device() const {
    return divide_up(wanted_threads(most_waves()), owners_);
  }

  /// Few lanes a row make few steps to merge, and keep their slots full. They must still read whole
  /// sectors, and fill the device.
  void arrange_rows() {
    const std::int64_t for_two_trips = std::min<std::int64_t>(power_above(chunks_ / 2 + 1) / 2, 32);
    // Narrow packs are bound by instructions, and gain more from a second trip than from more
    // lanes.
    const std::int64_t to_coalesce = pack_bytes() >= 4 ? 4 : 1;
    const std::int64_t wanted = std::max({for_two_trips, to_coalesce, lanes_to_fill_device()});
    reduced_lanes_ = power_above(
        std::clamp<std::int64_t>(wanted, 1, std::min(chunks_, threads / neighbouring_rows())));
    if (request_.maps_once) reduced_lanes_ = threads;
    kept_lanes_ = threads / reduced_lanes_;
  }

  /// How many rows a block must take because their terms share lines of memory.
  std::int64_t neighbouring_rows() const {
    if (shape_.is_small) return 1;
    const std::int64_t run = shape_.reduces_fast_axis ? shape_.run : 1;
    const bool interleaved = run < volume(shape_.reduced);
    std::int64_t rows = interleaved ? divide_up(256, run * shape_.widest_input) : 1;
    if (shape_.rival_kept_axis) {
      const std::int64_t a_line = shape_.rival_is_output ? 1 : line_bytes / shape_.widest_input;
      rows = std::max({rows, a_line, std::int64_t{16}});
    }
    return power_above(std::min({rows, owners_, threads}));
  }

  /// If not, the blocks on both sides of a cut through the rows fetch the line that it falls in.
  bool has_aligned_rows() const {
    const Layout& layout = request_.layout;
    for (int index = 0; index < layout.track_count(); ++index) {
      const Track& track = layout.tracks[index];
      if (track.is_written || !layout.is_streamed(index)) continue;
      if ((track.address + track.origin * track.element_size) % vector_bytes != 0 ||
          shape_.reduced.front().strides[index] * track.element_size % line_bytes != 0) {
        return false;
      }
    }
    return true;
  }

  /// Whether the last block's merge is short beside the rest, if blocks have so many kept lanes.
  bool merges_quickly(std::int64_t kept_lanes) const {
    const std::int64_t splits = threads_a_wave() / threads * kept_lanes / owners_;
    const std::int64_t steps = splits * kept_lanes / threads * divide_up(blocking_.lanes, 2);
    return steps <= 2 * trips_of_one_wave();
  }

  /// Kept lanes span a long piece of the run, or all of a short one; the rest share the terms.
  void arrange_columns() {
    const std::int64_t row = shape_.kept.front().extent;
    const std::int64_t run_packs = shape_.run / row * divide_up(row, blocking_.lanes);
    const auto unit_of = [&](std::int64_t bytes) {
      const std::int64_t piece = std::min<std::int64_t>(divide_up(bytes, pack_bytes()), 64);
      return run_packs < 2 * piece ? run_packs : piece;
    };
    // Few columns mean many splits, and narrow blocks leave more lanes to merge them.
    std::int64_t unit =
        unit_of(std::clamp<std::int64_t>(power_above(owners_ * pack_bytes()) / 16, 128, 512));
    if (shape_.widest_input > 1 && !has_aligned_rows() && merges_quickly(unit_of(512)))
      unit = unit_of(512);

    // Lanes across short rows lengthen a warp's runs, as far as that leaves each a few trips.
    const std::int64_t row_bytes = run_packs * pack_bytes();
    const std::int64_t to_coalesce =
        std::clamp(chunks_ / 4, divide_up(sector_bytes, row_bytes), divide_up(256, row_bytes));
    reduced_lanes_ =
        std::min({std::max(lanes_to_fill_device(), to_coalesce), chunks_, threads / unit});
    kept_lanes_ = std::min(threads / reduced_lanes_ / unit * unit, owners_);
    reduced_lanes_ = std::min(threads / kept_lanes_, chunks_);
  }

  /// A warp then meets few lines of either operand.
  std::optional<std::int64_t> lanes_before_rival() const {
    if (!shape_.cuts_terms()) return std::nullopt;
    return blocking_.lanes > 1 ? 4 : 8;
  }

  std::int64_t scratch_a_total() const {
    return (scratch_bytes - scratch_counter_bytes) /
           (blocks_ * kept_lanes_ * shape_.outputs_a_pack());
  }

  void split(std::int64_t chunks) {
    const std::int64_t trips = std::max<std::int64_t>(divide_up(chunks, reduced_lanes_), 1);
    if (!blocking_.unsplit && trips > trips_worth_a_split && blocks_ <= scratch_groups) {
      const auto splits_for = [&](std::int64_t waves) {
        return wanted_threads(waves) / (blocks_ * threads);
      };
      // More splits also lengthen the last block's merge. Narrow packs gain more than that costs.
      const bool is_narrow = pack_bytes() <= (shape_.is_rows() ? 8 : 4);
      const std::int64_t merge_steps = is_narrow ? 13 : trips_worth_a_split;
      std::int64_t waves = most_waves();
      while (waves > 1 && splits_for(waves) > merge_steps * reduced_lanes_) --waves;
      splits_ = std::min({splits_for(waves), scratch_a_total() / planned_total_bytes, max_grid_y});
    }
    const std::int64_t trips_a_split = divide_up(trips, std::max<std::int64_t>(splits_, 1));
    chunks_a_split_ = trips_a_split * reduced_lanes_;
    splits_ = divide_up(trips, trips_a_split);
  }

  LaunchWords launch_words(const Chunks& chunks) const {
    LaunchWords words(blocking_.wide);
    kept_.add_to(words, blocking_.kept_rank);
    chunks.add_to(words, blocking_.rank,
                  (shape_.is_rows() ? shape_.reduced : shape_.kept).front().strides);
    words.add(chunks_a_split_);

    std::vector<Axis> terms = shape_.reduced;
    // The variant's rank counts the axis that the cut makes.
    if (shape_.cuts_terms()) terms.push_back({1, terms.back().strides});
    add_leftovers(words, std::move(terms), shape_.terms_a_pack(), blocking_.rank);

    words.add_divider(shape_.is_rows() ? reduced_lanes_ : kept_lanes_);
    words.add(shape_.is_rows() ? kept_lanes_ : reduced_lanes_);
    words.add(power_above(reduced_lanes_) / 2);
    words.add(scratch_a_total());
    if (folding_ != nullptr) folding_->add_to(words, blocking_, kept_lanes_ * reduced_lanes_);
    return words;
  }

  std::string_view reason() const {
    if (request_.general) return "the general variant serves every layout";
    if (blocking_.folded)
      return "the outputs' terms lie interleaved in short runs, so each place is reduced as a "
             "column, and those are folded";
    if (shape_.cuts_terms())
      return "the inputs disagree on the fast axis, so a warp takes a piece of each one's";
    if (blocking_.kept_slots > 1)
      return "each output has few terms, so a thread takes several outputs";
    if (shape_.is_small) return "there is little work, so the simplest code serves";
    if (shape_.is_rows()) {
      return splits_ > 1 ? "the fast axis is reduced, and the rows are too few to fill the device, "
                           "so blocks share each"
                         : "the fast axis is reduced, so neighbouring threads share a row";
    }
    return splits_ > 1 ? "the fast axis is kept, and the columns are too few to fill the device, "
                         "so blocks share each"
                       : "the fast axis is kept, so neighbouring threads take neighbouring columns";
  }

  const ScheduleRequest& request_;
  const ReductionShape shape_;
  const Blocking& blocking_;
  const Folding* folding_;
  std::vector<Axis> terms_;  ///< In packs for rows.
  KeptWalk kept_;
  std::int64_t chunks_ = 1;  ///< Of one output, if all were full.
  std::int64_t owners_ = 1;  ///< Groups of threads that own outputs.
  std::int64_t kept_lanes_ = 1;
  std::int64_t reduced_lanes_ = 1;
  std::int64_t blocks_ = 1;
  std::int64_t splits_ = 1;
  std::int64_t chunks_a_split_ = 1;
};

}  // namespace

Schedule schedule_reduction(const ScheduleRequest& request) {
  if (const std::optional<Folding> folding = Folding::find(request)) {
    const ScheduleRequest columns = folding->as_columns();
    return ReductionPlanner(columns, folding->shape(), &*folding).plan();
  }
  return ReductionPlanner(request, ReductionShape(request)).plan();
}

}  // namespace kiln::codegen
