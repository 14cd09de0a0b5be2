// The host's half of device/kiln/rowwise.cuh.
#include "codegen/schedule_rowwise.hpp"

#include <array>
#include <bit>
#include <utility>

#include "codegen/packing.hpp"
#include "core/fail.hpp"

namespace kiln::codegen {
namespace {

constexpr int warp = 32;
constexpr int staged_bytes_a_thread = 64;
constexpr int most_staged_bytes = 40 << 10;

struct Share {
  int slots;
  std::int64_t threads;  ///< Of one row: a power of two within a warp, or else whole warps.
};

/// Deals a row's packs out so that the fewest slots stay idle. Earlier choices win ties.
Share deal(std::int64_t packs, std::initializer_list<int> choices, int fewest_threads,
           int most_threads, int most_slots) {
  std::optional<Share> best;
  for (const int slots : choices) {
    const std::int64_t needed = std::max<std::int64_t>(divide_up(packs, slots), fewest_threads);
    const std::int64_t threads = needed <= warp ? power_above(needed) : round_up(needed, warp);
    // A later choice must gain an eighth.
    if (threads <= most_threads && slots <= most_slots &&
        (!best || threads * slots * 8 <= best->threads * best->slots * 7)) {
      best = {slots, threads};
    }
  }
  return best.value_or(Share{0, 0});
}

class RowPlanner {
 public:
  explicit RowPlanner(const ScheduleRequest& request) : request_(request), rows_(request.layout) {
    if (!rows_.axes.empty()) {
      row_ = rows_.axes.front();
      rows_.axes.erase(rows_.axes.begin());
    }
    row_.strides.resize(rows_.tracks.size(), 1);
    if (row_.extent > longest_held_row(1)) {
      fail(ErrorKind::value, "a row of {} elements does not fit on chip", row_.extent);
    }
    merge_axes(rows_);
  }

  Schedule plan() {
    if (request_.general || !(try_staged() || try_packs())) use_single_lanes();
    Blocking& blocking = schedule_.blocking;
    blocking.slots = share_.slots;
    if (!request_.general) {
      blocking.rank = rows_.rank();
      blocking.wide = request_.layout.needs_wide_indices();
    }
    const bool shares_block = share_.threads <= warp;
    const int shift = std::countr_zero<unsigned>(shares_block ? share_.threads : most_row_threads);
    schedule_.threads = static_cast<int>(shares_block ? block_threads : share_.threads);
    schedule_.blocks = divide_up(volume(rows_.axes), schedule_.threads / share_.threads);

    LaunchWords& words = schedule_.structs.emplace_back(blocking.wide);
    words.add_walk(rows_.axes, blocking.rank, origins_of(rows_.tracks), row_.strides);
    words.add(std::array<std::int64_t, 5>{volume(rows_.axes), row_.extent, share_.threads, shift,
                                          schedule_.threads / share_.threads});
    return std::move(schedule_);
  }

 private:
  int widest() const { return widest_element(rows_.tracks); }

  /// Whether each of the track's rows starts as far past a multiple of `period` elements as it
  /// would in an aligned C-ordered array. With a period of 0, whether it is such an array.
  bool lies_as_c_ordered(int index, int period) const {
    const Track& track = rows_.tracks[index];
    const int alignment = period > 0 ? period * track.element_size : vector_bytes;
    if (!track.is_array() || track.address % alignment != 0 || row_.strides[index] != 1)
      return false;
    std::int64_t packed = row_.extent;
    return std::ranges::all_of(rows_.axes, [&](const Axis& axis) {
      const std::int64_t excess = axis.strides[index] - std::exchange(packed, packed * axis.extent);
      return axis.extent == 1 || (period > 0 ? excess % period : excess) == 0;
    });
  }

  bool try_staged() {
    const std::int64_t bytes = row_.extent * widest();
    if (bytes % sector_bytes == 0 || bytes == vector_bytes) return false;
    // Rows of whole vectors would meet in a few banks if each had only one thread.
    share_ = deal(row_.extent, {32, 28, 24, 20, 16, 12, 10, 8, 4},
                  bytes % vector_bytes == 0 ? 2 : 1, warp, staged_bytes_a_thread / widest());
    if (share_.slots == 0) return false;
    std::vector<TrackAccess> accesses;
    int shared_bytes = 0;
    for (int track = 0; track < rows_.track_count(); ++track) {
      const int size = rows_.tracks[track].element_size;
      // Each block must start on a whole vector.
      const bool staged = lies_as_c_ordered(track, 0) &&
                          block_threads / share_.threads * row_.extent * size % vector_bytes == 0;
      if (staged) shared_bytes += block_threads * share_.slots * size;
      accesses.push_back({staged ? Access::vector : Access::gather});
    }
    if (shared_bytes > most_staged_bytes) return false;
    schedule_.accesses = std::move(accesses);
    schedule_.blocking.kind = ScheduleKind::rowwise_staged;
    schedule_.reason = "short rows that fill no whole sectors pass through shared memory together";
    return true;
  }

  bool try_packs() {
    const int lanes = std::min(vector_bytes / widest(), 8);
    const bool ragged = row_.extent % lanes != 0;
    const std::int64_t packs = divide_up(row_.extent + (ragged ? lanes - 1 : 0), lanes);
    // Two threads side by side fill a sector.
    const int fewest = packs > 1 ? 2 : 1;
    const int most_slots = most_row_places / lanes;
    share_ = packs <= 2 ? Share{1, packs}
                        : deal(packs, {4, 3, 2}, fewest, most_row_threads / 2, most_slots);
    if (share_.slots == 0) share_ = deal(packs, {8, 4}, fewest, most_row_threads, most_slots);
    if (share_.slots == 0) return false;

    for (int track = 0; track < rows_.track_count(); ++track) {
      Access access = row_.strides[track] == 1 && !ragged ? Access::shifted : Access::gather;
      if (row_.strides[track] == 0) access = Access::splat;
      if (lies_as_c_ordered(track, lanes)) access = Access::vector;
      schedule_.accesses.push_back({access});
    }
    schedule_.blocking.kind = ragged ? ScheduleKind::rowwise_ragged : ScheduleKind::rowwise;
    schedule_.blocking.lanes = lanes;
    schedule_.reason = ragged ? "each row stays in registers, as the aligned vectors that cover it"
                              : "each row stays in registers while it is reduced and mapped";
    return true;
  }

  void use_single_lanes() {
    share_ = deal(row_.extent, {most_row_places}, 1, most_row_threads, most_row_places);
    schedule_.accesses.assign(rows_.tracks.size(), {Access::vector});
    schedule_.blocking.kind = ScheduleKind::rowwise;
    schedule_.reason = "single elements serve every layout, and every row that fits on chip";
  }

  const ScheduleRequest& request_;
  Layout rows_;
  Axis row_;
  Share share_{};
  Schedule schedule_;
};

}  // namespace

Schedule schedule_rowwise(const ScheduleRequest& request) { return RowPlanner(request).plan(); }

}  // namespace kiln::codegen
