#include "codegen/reduction_shape.hpp"

#include <algorithm>
#include <bit>
#include <utility>

#include "codegen/packing.hpp"

namespace kiln::codegen {
namespace {

/// With fewer outputs, short rows are too little work to deserve variants of their own.
constexpr std::int64_t many_outputs = 4096;

/// A launch takes longer than such a reduction, so the variant that compiles fastest serves them
/// all, whatever their axes and alignment.
bool has_little_work(const ReductionShape& shape) {
  return volume(shape.reduced) <= 2048 && volume(shape.reduced) * volume(shape.kept) <= 16384;
}

bool is_input(const Track& track) { return track.is_array() && !track.is_written; }

void separate_axes(ReductionShape& shape, const Layout& layout) {
  for (const Axis& axis : layout.axes) {
    (axis.reduced ? shape.reduced : shape.kept).push_back(axis);
    if (shape.reduced.empty() || shape.kept.empty()) shape.run *= axis.extent;
  }
  for (std::vector<Axis>* side : {&shape.reduced, &shape.kept}) {
    if (side->empty()) side->push_back({1, std::vector<std::int64_t>(layout.tracks.size())});
  }
  shape.reduces_fast_axis = layout.axes.front().reduced;
}

void measure_inputs(ReductionShape& shape, const Layout& layout) {
  for (int track = 0; track < layout.track_count(); ++track) {
    if (!is_input(layout.tracks[track]) || layout.axes.front().strides[track] == 0) continue;
    shape.widest_input = std::max(shape.widest_input, layout.tracks[track].element_size);
    if (layout.is_streamed(track)) shape.streamed_bytes += layout.tracks[track].element_size;
  }
  if (shape.widest_input == 0) shape.widest_input = 4;
  shape.streamed_bytes = std::max(shape.streamed_bytes, shape.widest_input);
}

void add_rival_axis(ReductionShape& shape, const Axis& axis, bool is_output) {
  std::vector<Axis>& side = axis.reduced ? shape.reduced : shape.kept;
  const auto place = std::ranges::find(side, axis);
  if (!axis.reduced && !shape.rival_kept_axis && (!is_output || place != side.begin())) {
    shape.rival_kept_axis = place - side.begin();
    shape.rival_is_output = is_output;
  }
  if (axis.reduced && !std::exchange(shape.has_reduced_rival, true)) {
    std::rotate(side.begin() + (shape.is_rows() ? 1 : 0), place, place + 1);
  }
}

void find_rivals(ReductionShape& shape, const Layout& layout) {
  // A scattered store costs an H100 as much time as reading some 60 bytes.
  const bool stores_matter =
      volume(shape.reduced) * shape.streamed_bytes < 400 && volume(shape.kept) >= many_outputs;
  for (int track = 0; track < layout.track_count(); ++track) {
    const bool is_output = layout.tracks[track].is_written;
    if (is_output ? !stores_matter : !layout.is_streamed(track)) continue;
    // An input's fastest axis may be too short to fill a sector, and then its next counts too.
    std::int64_t run_bytes = layout.tracks[track].element_size;
    for (const int axis : layout.memory_order(track)) {
      if (axis == 0) break;
      add_rival_axis(shape, layout.axes[axis], is_output);
      run_bytes *= layout.axes[axis].extent;
      if (is_output || run_bytes >= sector_bytes) break;
    }
  }
}

class PackChooser {
 public:
  PackChooser(const ReductionShape& shape, const Layout& layout) : shape_(shape), layout_(layout) {}

  int choose() const {
    // Each lane of a column pack needs registers for a total.
    int lanes = std::min(vector_bytes / shape_.widest_input, shape_.is_rows() ? 16 : 8);
    while (lanes > 1 && !suits(lanes)) lanes /= 2;
    return lanes;
  }

  Access access_of(int track, int lanes) const {
    const Access access = access_within_rows(layout_.tracks[track], track, layout_.axes, 0, lanes);
    const bool slides_back = !shape_.is_rows() && layout_.axes.front().extent % lanes != 0;
    return access == Access::vector && slides_back ? Access::shifted : access;
  }

 private:
  bool suits(int lanes) const {
    for (int track = 0; track < layout_.track_count(); ++track) {
      if (!suits(track, lanes)) return false;
    }
    return !is_ragged(lanes);
  }

  bool suits(int track, int lanes) const {
    const Track& operand = layout_.tracks[track];
    if (operand.is_written) return suits_output(operand, lanes);
    if (operand.in_memory) return false;
    const Access access = access_of(track, lanes);
    // The longer a strided pack, the more lines of the L1 cache each of a warp's loads meets.
    if (!layout_.is_streamed(track)) return access != Access::strided || lanes <= 4;
    // Each lane of a rival's bytes would hold a line in the cache, of which a trip uses little.
    const bool is_far_apart = std::abs(layout_.axes.front().strides[track]) >= sector_bytes;
    if (shape_.has_reduced_rival && operand.element_size == 1 && is_far_apart) return lanes <= 4;
    // A shifted pack pays only where it turns several narrow loads into one of a word.
    const bool saves_loads = operand.element_size < 4 && lanes * operand.element_size >= 4;
    return is_efficient(operand, access, lanes) && (access != Access::shifted || saves_loads);
  }

  /// Outputs are stored lane by lane, which shows once they are a large share of the traffic.
  bool suits_output(const Track& output, int lanes) const {
    const std::int64_t terms = volume(shape_.reduced);
    if (shape_.is_rows() || terms >= 16 || shape_.rival_kept_axis ||
        volume(shape_.kept) < many_outputs) {
      return true;
    }
    const int size = output.element_size;
    if (terms * shape_.streamed_bytes / 2 < size) return lanes * size <= 8;
    return lanes * std::min(size, shape_.widest_input) <= 4;
  }

  /// Whether packs of that length leave too much over at the end of each row.
  bool is_ragged(int lanes) const {
    const std::int64_t extent = layout_.axes.front().extent;
    const std::int64_t over = extent % lanes;
    if (over == 0) return false;
    if (!shape_.is_rows()) return extent < lanes || 3 * (lanes - over) > extent;
    // Leftovers are loaded one at a time: side by side for one row, in turn for several.
    if (shape_.reduced.size() > 1) return 32 * over > extent;
    return volume(shape_.kept) >= many_outputs && extent / lanes < 8;
  }

  const ReductionShape& shape_;
  const Layout& layout_;
};

/// A thread wants 64 bytes in flight, as far as compile time allows. If its output has too few
/// terms for that, it takes several outputs.
void choose_slots(ReductionShape& shape) {
  Blocking& blocking = shape.blocking;
  // Single words down columns meet two lines a load, and with more in flight they crowd the cache.
  const int max_singles = !shape.is_rows() && shape.widest_input >= 4 ? 8 : 16;
  const int max_elements = blocking.lanes > 1 ? 32 : max_singles;
  const int bytes = shape.has_reduced_rival ? 128 : 64;
  const int elements = std::min(bytes / shape.streamed_bytes, max_elements);
  const auto packs =
      static_cast<int>(std::bit_floor<unsigned>(std::max(elements / blocking.lanes, 1)));
  blocking.slots = packs;
  const std::int64_t terms = volume(shape.reduced) / shape.terms_a_pack();
  if (volume(shape.kept) < many_outputs || terms > std::int64_t{8} * packs) return;
  // Short rows would leave many of a long chunk's slots empty.
  blocking.slots = std::min({static_cast<int>(power_above(terms)), packs, 8});
  if (terms < packs) {
    const int most = std::max(8 / shape.outputs_a_pack(), 1);
    blocking.kept_slots =
        std::clamp(std::min(packs, shape.streamed_bytes < 4 ? 16 : 8) / blocking.slots, 1, most);
  }
  blocking.unsplit = true;
}

}  // namespace

ReductionShape::ReductionShape(const ScheduleRequest& request) {
  const Layout& layout = request.layout;
  separate_axes(*this, layout);
  measure_inputs(*this, layout);

  const PackChooser packs(*this, layout);
  blocking.kind = ScheduleKind::rows;
  if (!request.general) {
    is_small = has_little_work(*this) || volume(reduced) == 0;
    blocking.unsplit = is_small;
    if (!is_small) {
      if (!reduces_fast_axis) blocking.kind = ScheduleKind::columns;
      find_rivals(*this, layout);
      blocking.lanes = request.indexes_by_position ? 1 : packs.choose();
      if (!request.maps_once) choose_slots(*this);
    }
    // An axis that is cut into pieces, for a rival, counts as two.
    blocking.rank = static_cast<int>(reduced.size()) + (cuts_terms() ? 1 : 0);
    blocking.kept_rank = static_cast<int>(kept.size()) + (cuts_outputs() ? 2 : 0);
    // Cutting the fastest kept axis into whole pieces may nearly double the count.
    blocking.wide =
        layout.needs_wide_indices() || (cuts_outputs() && volume(kept) >= std::int64_t{1} << 30);
  }
  for (int track = 0; track < layout.track_count(); ++track) {
    accesses.push_back({packs.access_of(track, blocking.lanes)});
  }
}

}  // namespace kiln::codegen
