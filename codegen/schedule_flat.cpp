// The host's half of device/kiln/map_flat.cuh.
#include <algorithm>

#include "codegen/packing.hpp"
#include "codegen/schedule.hpp"

namespace kiln::codegen {
namespace {

struct Packing {
  int lanes = 1;
  std::int64_t skipped = 0;  ///< Elements before the first aligned pack.
  std::vector<TrackAccess> accesses;
};

/// A pack may run past the end of the fastest axis, as long as this track does not notice.
Access flat_access(const Layout& layout, int track, int lanes, std::int64_t skipped) {
  std::vector<Axis> axes{layout.axes.front()};
  auto outer = layout.axes.begin() + 1;
  for (Axis& row = axes.front();
       outer != layout.axes.end() && outer->strides[track] == row.strides[track] * row.extent;
       ++outer) {
    row.extent *= outer->extent;
  }
  axes.insert(axes.end(), outer, layout.axes.end());
  const bool crosses_rows = axes.size() > 1 && (axes.front().extent % lanes != 0 || skipped != 0);
  if (crosses_rows && layout.tracks[track].is_array()) return Access::gather;
  return access_within_rows(layout.tracks[track], track, axes, 0, lanes, skipped);
}

/// A few elements can be left over in front, so that the output is aligned.
std::int64_t elements_to_align_output(const Layout& layout, int lanes) {
  const auto output = std::ranges::find_if(layout.tracks, &Track::is_written);
  if (output == layout.tracks.end()) return 0;
  const auto start =
      static_cast<std::int64_t>(output->address % vector_bytes) / output->element_size;
  return -(start + output->origin) & (lanes - 1);
}

std::optional<Packing> try_packing(const Layout& layout, int lanes) {
  Packing packing{lanes, elements_to_align_output(layout, lanes), {}};
  for (int track = 0; track < layout.track_count(); ++track) {
    const Access access = flat_access(layout, track, lanes, packing.skipped);
    // A broadcast operand comes from the cache, where only the number of registers matters.
    const bool by_lane = access == Access::gather || access == Access::strided;
    if (layout.is_streamed(track) ? !is_efficient(layout.tracks[track], access, lanes)
                                  : by_lane && lanes > 8) {
      return std::nullopt;
    }
    packing.accesses.push_back({access});
  }
  return packing;
}

/// The widest element among the chosen tracks. The others are broadcast and cost only registers, so
/// they count for a quarter.
int widest_among(const Layout& layout, auto is_chosen) {
  const int widest = widest_element(layout.tracks);
  int chosen = 0;
  for (int track = 0; track < layout.track_count(); ++track) {
    if (is_chosen(track)) chosen = std::max(chosen, layout.tracks[track].element_size);
  }
  return chosen > 0 ? std::max(chosen, widest / 4) : widest;
}

int most_lanes(const Layout& layout) {
  return vector_bytes /
         widest_among(layout, [&](int track) { return layout.axes.front().strides[track] != 0; });
}

Packing choose_packing(const ScheduleRequest& request) {
  const Layout& layout = request.layout;
  const bool one_lane = request.general || request.indexes_by_position ||
                        request.pinned_block_size ||
                        std::ranges::any_of(layout.tracks, &Track::in_memory);
  for (int lanes = one_lane ? 1 : most_lanes(layout);; lanes /= 2) {
    if (std::optional<Packing> packing = try_packing(layout, std::max(lanes, 1))) return *packing;
  }
}

/// An H100 needs about 32 bytes a thread on the move, loads and stores together. More only costs
/// compile time.
int choose_slots(const ScheduleRequest& request, const std::vector<TrackAccess>& accesses,
                 int lanes) {
  if (request.general || request.pinned_block_size) return 1;
  if (request.indexes_by_position) return 4;
  const Layout& layout = request.layout;
  const int widest = widest_among(layout, [&](int track) { return layout.is_streamed(track); });
  int streamed_bytes = 0;
  for (int track = 0; track < layout.track_count(); ++track) {
    if (layout.is_streamed(track)) streamed_bytes += layout.tracks[track].element_size;
  }
  const bool gathers = std::ranges::count(accesses, Access::gather, &TrackAccess::access) > 0;
  const int bytes = streamed_bytes < 2 * widest && !gathers ? 2 * vector_bytes : vector_bytes;
  return std::clamp(bytes / widest / lanes, 1, std::max(16 / lanes, 2));
}

std::string_view reason_for(const ScheduleRequest& request, int lanes) {
  if (request.general) return "the general variant serves every layout";
  if (request.pinned_block_size) return "the code sees its thread, so element i runs on thread i";
  if (request.indexes_by_position)
    return "the code indexes arrays by i, so threads take adjacent elements";
  if (std::ranges::any_of(request.layout.tracks, &Track::in_memory)) {
    return "an operand's address is visible or shared, so it stays in memory";
  }
  if (lanes == most_lanes(request.layout)) {
    return "the operands agree on the fast axis, and the output takes whole vectors";
  }
  return "the operands agree on the fast axis, but steps or alignment rule out whole vectors";
}

}  // namespace

Schedule schedule_flat(const ScheduleRequest& request) {
  const Layout& layout = request.layout;
  Packing packing = choose_packing(request);
  Schedule schedule{.accesses = std::move(packing.accesses),
                    .threads = request.pinned_block_size.value_or(block_threads),
                    .reason = reason_for(request, packing.lanes)};
  Blocking& blocking = schedule.blocking;
  if (!request.general) {
    blocking = {.lanes = packing.lanes,
                .slots = choose_slots(request, schedule.accesses, packing.lanes),
                .rank = layout.rank(),
                .wide = layout.needs_wide_indices()};
  }

  const std::int64_t total = volume(layout.axes);
  const std::int64_t begin = std::min(packing.skipped, total);
  const std::int64_t packs = (total - begin) / blocking.lanes;
  schedule.blocks =
      std::max<std::int64_t>(divide_up(packs, std::int64_t{schedule.threads} * blocking.slots), 1);

  LaunchWords& words = schedule.structs.emplace_back(blocking.wide);
  words.add_walk(layout.axes, blocking.rank, origins_of(layout.tracks),
                 layout.axes.front().strides);
  words.add(begin);
  words.add(begin + packs * blocking.lanes);
  words.add(total - packs * blocking.lanes);
  return schedule;
}

}  // namespace kiln::codegen
