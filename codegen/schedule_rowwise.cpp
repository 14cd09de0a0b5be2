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
/// Longer rows are as fast in packs, though each then ends in parts of sectors.
constexpr int most_staged_row_bytes = 512;
constexpr int most_staged_bytes = 40 << 10;
/// A large GPU has a thread for each of so many. One pack a thread also compiles fastest.
constexpr std::int64_t few_packs = 1 << 17;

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
    schedule_.threads = static_cast<int>(shares_block() ? block_threads : share_.threads);
    schedule_.blocks = divide_up(volume(rows_.axes), rows_a_block());
    schedule_.structs = {launch_words()};
    return std::move(schedule_);
  }

 private:
  int widest() const { return widest_element(rows_.tracks); }
  bool shares_block() const { return share_.threads <= warp; }
  std::int64_t rows_a_block() const { return shares_block() ? block_threads / share_.threads : 1; }

  LaunchWords launch_words() const {
    LaunchWords words(schedule_.blocking.wide);
    words.add_walk(rows_.axes, schedule_.blocking.rank, origins_of(rows_.tracks), row_.strides);
    words.add(std::array{volume(rows_.axes), row_.extent, share_.threads});
    words.add(std::countr_zero<unsigned>(shares_block() ? share_.threads : most_row_threads));
    words.add(rows_a_block());

    // A warp takes neighbouring rows, or else the block's warps take turns.
    constexpr int warps = block_threads / warp;
    const bool take_turns = schedule_.blocking.kind == ScheduleKind::rowwise_staged &&
                            bank_conflicts(warps) < bank_conflicts(1);
    words.add(take_turns ? warps : 1);
    words.add(take_turns ? 1 : warp / share_.threads);

    // Two blocks on a multiprocessor hide each other's loads. Wider rows are fetched less far
    // ahead, or the L2 cache would drop them again.
    const bool is_alone = 2 * share_.threads > most_row_threads;
    words.add(is_alone ? request_.multiprocessors / std::max(widest() / 2, 1) : 0);
    return words;
  }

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

  /// The most words that a warp reads at once from one bank of shared memory, if its groups of
  /// threads take every `step`th row.
  int bank_conflicts(int step) const {
    std::array<int, warp> words_in_bank{};
    std::int64_t last_word = -1;
    for (int lane = 0; lane < warp; ++lane) {
      const std::int64_t element =
          lane / share_.threads * step * row_.extent + lane % share_.threads;
      const std::int64_t word = element * widest() / 4;
      if (std::exchange(last_word, word) != word) ++words_in_bank[word % warp];
    }
    return std::ranges::max(words_in_bank);
  }

  bool try_staged() {
    const std::int64_t bytes = row_.extent * widest();
    if (bytes % sector_bytes == 0 || bytes == vector_bytes || bytes > most_staged_row_bytes)
      return false;
    const int most_slots = std::min(staged_bytes_a_thread / widest(), most_row_places);
    // Rows of whole vectors would meet in a few banks if each had only one thread.
    const std::int64_t threads = std::max<std::int64_t>(
        power_above(divide_up(row_.extent, most_slots)), bytes % vector_bytes == 0 ? 2 : 1);
    share_ = {static_cast<int>(round_up(divide_up(row_.extent, threads), 2)), threads};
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
    const std::int64_t packs = row_.extent / lanes;
    if (ragged && packs < 2) return false;
    // Two threads side by side fill a sector. Each element outside the packs needs a thread.
    const int fewest = ragged ? 2 * lanes : 2;
    const int most_slots = most_row_places / lanes;
    if (packs <= 2 && !ragged) {
      share_ = {1, packs};
    } else if (packs <= most_row_threads && packs * volume(rows_.axes) <= few_packs) {
      share_ = deal(packs, {1}, fewest, most_row_threads, most_slots);
    } else {
      share_ = deal(packs, {4, 3, 2}, fewest, most_row_threads / 2, most_slots);
    }
    if (share_.slots == 0) share_ = deal(packs, {8, 4}, fewest, most_row_threads, most_slots);
    if (share_.slots == 0) return false;

    for (int track = 0; track < rows_.track_count(); ++track) {
      Access access = row_.strides[track] == 1 ? Access::shifted : Access::gather;
      if (row_.strides[track] == 0) access = Access::splat;
      if (lies_as_c_ordered(track, lanes)) access = Access::vector;
      schedule_.accesses.push_back({access});
    }
    schedule_.blocking.kind = ragged ? ScheduleKind::rowwise_ragged : ScheduleKind::rowwise;
    schedule_.blocking.lanes = lanes;
    schedule_.reason =
        ragged ? "each row stays in registers, as aligned vectors and a few single elements"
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
