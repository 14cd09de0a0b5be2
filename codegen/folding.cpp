#include "codegen/folding.hpp"

#include <algorithm>
#include <array>
#include <numeric>

#include "codegen/kept_walk.hpp"
#include "codegen/packing.hpp"

namespace kiln::codegen {
namespace {

constexpr int lanes = 8;
constexpr int widest_folded = vector_bytes / lanes;
constexpr std::int64_t most_columns = std::int64_t{block_threads} * lanes;
/// A block has more threads than this, however many packs it takes.
constexpr std::int64_t most_outputs = block_threads / 2;
/// Fewer do not repay the folding.
constexpr std::int64_t least_terms_a_column = 400;

/// How many runs of that length make whole packs.
std::int64_t runs_to_align(std::int64_t length) { return lanes / std::gcd(lanes, length); }

std::vector<Axis> only(std::vector<Axis> axes, bool reduced) {
  std::erase_if(axes, [&](const Axis& axis) { return axis.reduced != reduced; });
  return axes;
}

/// Whether the code's terms depend on nothing but the elements that packs bring.
bool maps_plain_elements(const ScheduleRequest& request) {
  return !request.general && !request.maps_once && !request.indexes_by_position &&
         std::ranges::all_of(request.layout.tracks, [](const Track& track) {
           return track.is_written || (track.is_array() && !track.in_memory);
         });
}

}  // namespace

Folding::Folding(const ScheduleRequest& request)
    : request_(&request), run_{1, std::vector<std::int64_t>(request.layout.tracks.size()), true} {
  auto axis = request.layout.axes.begin();
  if (axis->reduced) run_ = *axis++;
  kept_ = *axis++;
  outer_.assign(axis, request.layout.axes.end());
}

std::optional<Folding> Folding::find(const ScheduleRequest& request) {
  const Layout& layout = request.layout;
  const bool has_run = layout.axes.front().reduced;
  if (layout.rank() < (has_run ? 3 : 2) || volume(layout.axes) == 0 ||
      !maps_plain_elements(request)) {
    return std::nullopt;
  }
  Folding folding(request);
  const std::int64_t run = folding.run_.extent;
  const bool suits_rows = run % lanes == 0 && run / lanes >= 16;
  if (folding.kept_.reduced || suits_rows || run > most_columns / runs_to_align(run) ||
      (has_run && !folding.is_dense_along(folding.run_, 1)) ||
      !folding.is_dense_along(folding.kept_, run)) {
    return std::nullopt;
  }
  folding.rows_ = folding.choose_rows();
  if ((!has_run && folding.rows_ == 1) ||
      volume(only(folding.outer_, true)) / folding.rows_ < least_terms_a_column) {
    return std::nullopt;
  }
  folding.outputs_a_block_ = folding.rows_ > 1 ? folding.kept_.extent : folding.choose_outputs();
  const ReductionShape shape = folding.shape();
  // Rows of that many wider elements take shifted packs at no cost.
  if (!has_run && shape.widest_input > 1 && folding.kept_.extent >= std::int64_t{3} * lanes)
    return std::nullopt;
  const bool suits = shape.blocking.lanes == lanes && !shape.is_small && !shape.rival_kept_axis;
  return suits ? std::optional(std::move(folding)) : std::nullopt;
}

/// An input that has one value for all the columns is as good.
bool Folding::is_dense_along(const Axis& axis, std::int64_t step) const {
  const Layout& layout = request_->layout;
  for (int track = 0; track < layout.track_count(); ++track) {
    if (layout.tracks[track].is_written) continue;
    const bool moves = layout.axes.front().strides[track] != 0;
    if (axis.strides[track] != (moves ? step : 0)) return false;
    if (moves && layout.tracks[track].element_size > widest_folded) return false;
  }
  return true;
}

std::int64_t Folding::packs_of(std::int64_t outputs) const {
  return divide_up(run_.extent * outputs * rows_, lanes);
}

/// As many as make whole packs, if one block can take them.
std::int64_t Folding::choose_rows() const {
  const std::int64_t rows = runs_to_align(row_columns());
  const Axis& next = outer_.front();
  if (kept_.extent > most_outputs || rows * row_columns() > most_columns || !next.reduced ||
      !is_dense_along(next, row_columns())) {
    return 1;
  }
  // The rows that are left over fall to one block, a term at a time.
  const std::int64_t left_over = volume(only(outer_, true)) / next.extent * (next.extent % rows);
  return left_over <= 4 * most_columns / row_columns() ? rows : 1;
}

/// Blocks start on whole packs, and should leave few threads idle. Narrow ones cut more lines of
/// memory in two, and wide ones have fewer lanes to merge their splits.
std::int64_t Folding::choose_outputs() const {
  const auto worth = [&](std::int64_t outputs) {
    const std::int64_t rows_at_once = block_threads / packs_of(outputs);
    const auto packs = static_cast<double>(packs_of(outputs));
    const double overhead = (outputs < kept_.extent ? 1 + 2 / packs : 1) * (1 + packs / 1024);
    return static_cast<double>(rows_at_once) /
           static_cast<double>(divide_up(kept_.extent, outputs)) / overhead;
  };
  const std::int64_t unit = runs_to_align(run_.extent);
  std::int64_t best = std::min(unit, kept_.extent);
  for (std::int64_t outputs = best; outputs < kept_.extent;) {
    outputs = std::min(outputs + unit, kept_.extent);
    if (outputs > most_outputs || packs_of(outputs) > block_threads) break;
    if (worth(outputs) > worth(best)) best = outputs;
  }
  return best;
}

ScheduleRequest Folding::as_columns() const {
  ScheduleRequest request = *request_;
  Axis columns{row_columns() * rows_, request.layout.axes.front().strides};
  std::vector<Axis>& axes = request.layout.axes = outer_;
  axes.front() = in_whole_steps(axes.front(), rows_);
  axes.insert(axes.begin(), std::move(columns));
  return request;
}

ReductionShape Folding::shape() const {
  ReductionShape shape(as_columns());
  shape.blocking.folded = true;
  shape.blocking.wide |= request_->layout.needs_wide_indices();
  ++shape.blocking.kept_rank;  // The columns are cut into blocks.
  return shape;
}

void Folding::add_to(LaunchWords& words, const Blocking& blocking, std::int64_t threads) const {
  std::vector<Axis> kept = only(outer_, false);
  kept.insert(kept.begin(), kept_);
  KeptWalk outputs(std::move(kept), request_->layout, 1);
  outputs.cut_into_blocks(outputs_a_block_);
  outputs.add_to(words, blocking.kept_rank);
  words.add_divider(outputs_a_block_);

  const std::array<std::int64_t, 1> zero{};
  words.add_walk(std::array{Axis{run_.extent, {1}}, Axis{rows_, {row_columns()}}}, 2, zero, zero);
  words.add(run_.extent * rows_);
  words.add(run_.extent);
  const std::int64_t sharers = threads / outputs_a_block_;
  words.add(sharers);
  words.add(power_above(sharers) / 2);

  std::vector<Axis> terms = only(outer_, true);
  terms.insert(terms.begin() + 1, run_);
  add_leftovers(words, std::move(terms), rows_, blocking.rank + 1);
}

}  // namespace kiln::codegen
