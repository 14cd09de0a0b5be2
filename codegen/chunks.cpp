#include "codegen/chunks.hpp"

#include <algorithm>
#include <cmath>

#include "codegen/packing.hpp"

namespace kiln::codegen {
namespace {

constexpr std::int64_t warp_lanes = 32;

class SpanChooser {
 public:
  explicit SpanChooser(const ChunkRequest& request)
      : request_(request), terms_(request.terms), warp_(std::min(request.lanes, warp_lanes)) {}

  SlotSpan choose() const {
    if (request_.slots == 1 || volume(terms_) == 0) return {};
    return request_.lanes_before_rival ? along_rival(*request_.lanes_before_rival) : cheapest();
  }

 private:
  /// As many whole axes as the slots hold, and steps along the next.
  SlotSpan over_whole_axes(int first) const {
    SlotSpan span{first, first, request_.slots};
    while (span.last + 1 < std::ssize(terms_) && terms_[span.last].extent <= span.steps / 2) {
      span.steps /= terms_[span.last++].extent;
    }
    return span;
  }

  SlotSpan in_pieces(int axis, std::int64_t piece) const {
    return {axis, axis, request_.slots, piece};
  }

  /// Pieces of about that length, with which the last steps along the axis are nearly all needed.
  SlotSpan in_even_pieces(int axis, std::int64_t piece) const {
    const std::int64_t extent = terms_[axis].extent;
    const std::int64_t rounds = std::max<std::int64_t>(extent / (piece * request_.slots), 1);
    return in_pieces(axis, divide_up(extent, rounds * request_.slots));
  }

  /// Terms that neighbouring threads take in memory order.
  std::int64_t run(const SlotSpan& span) const {
    return volume(terms_.first(span.first)) * span.piece;
  }

  double chunks(const SlotSpan& span) const {
    const std::int64_t rounds = divide_up(terms_[span.last].extent, span.piece * span.steps);
    return static_cast<double>(run(span)) *
           static_cast<double>(rounds * volume(terms_.subspan(span.last + 1)));
  }

  /// Trips to memory, each dearer if a warp's loads scatter or a chunk's lie far apart.
  double cost(const SlotSpan& span) const {
    const double scatter = std::log2(divide_up(warp_, run(span)));
    return std::ceil(chunks(span) / static_cast<double>(request_.lanes)) *
           (1 + 0.1 * scatter + 0.05 * span.first);
  }

  /// Of two that cost about the same, the earlier keeps more loads aligned.
  SlotSpan cheapest() const {
    SlotSpan best = in_pieces(0, request_.lanes);
    for (int axis = 0; axis < (request_.starts_with_rival ? 1 : std::ssize(terms_)); ++axis) {
      const std::int64_t piece = divide_up(request_.lanes, volume(terms_.first(axis)));
      for (const SlotSpan& span :
           {in_pieces(axis, piece), in_even_pieces(axis, piece), over_whole_axes(axis)}) {
        if (cost(span) < 0.97 * cost(best)) best = span;
      }
    }
    return best;
  }

  /// The rest of a warp's lanes, and then the slots, follow the rival.
  SlotSpan along_rival(std::int64_t lanes_before) const {
    if (terms_[1].extent <= request_.slots) return over_whole_axes(1);
    const std::int64_t piece = divide_up(warp_, std::min(lanes_before, terms_.front().extent));
    const SlotSpan plain = in_pieces(1, piece);
    const SlotSpan even = in_even_pieces(1, piece);
    return chunks(even) < 0.9 * chunks(plain) ? even : plain;
  }

  const ChunkRequest& request_;
  std::span<const Axis> terms_;
  std::int64_t warp_;
};

}  // namespace

Chunks::Chunks(ChunkRequest request)
    : request_(std::move(request)), span_(SpanChooser(request_).choose()), axes_(request_.terms) {
  for (int axis = 0; axis < std::ssize(axes_); ++axis) {
    axes_[axis].strides.push_back(axis == span_.last ? -1 : 0);  // `left_along_slots`
    axes_[axis].strides.push_back(axis == 0 ? -1 : 0);           // `left_along_fastest`
    if (axis >= span_.first && axis < span_.last) axes_[axis].extent = 1;
  }
  if (request_.slots == 1) return;
  const int next = span_.last + 1;
  cut_into_pieces(axes_, span_.last, span_.piece, next);
  axes_[next] = coarsened(axes_[next], span_.steps);
  if (request_.lanes_before_rival) {
    const std::int64_t piece = std::max<std::int64_t>(warp_lanes / span_.piece, 1);
    cut_into_pieces(axes_, 0, even_piece(axes_.front().extent, piece), next);
  }
}

void Chunks::add_to(LaunchWords& words, int fixed_rank,
                    std::vector<std::int64_t> lane_steps) const {
  std::vector<std::int64_t> origins(lane_steps.size());
  origins.push_back(request_.terms[span_.last].extent);
  origins.push_back(request_.terms.front().extent);
  lane_steps.resize(origins.size());
  words.add_walk(axes_, fixed_rank + (request_.slots > 1 ? 1 : 0), origins, lane_steps);
  words.add(count());
  add_slots(words);
}

/// A slot that is not needed lies past the end of the axis.
void Chunks::add_slots(LaunchWords& words) const {
  const Axis& stepped = request_.terms[span_.last];
  const auto whole = std::span(request_.terms).subspan(span_.first, span_.last - span_.first);
  words.add(stepped.strides);
  for (int slot = 0; slot < request_.slots; ++slot) {
    const std::int64_t step = slot / volume(whole);
    words.add(step < span_.steps ? step * span_.piece : stepped.extent);
  }
  for (std::size_t track = 0; track < stepped.strides.size(); ++track) {
    for (int slot = 0; slot < request_.slots; ++slot) {
      std::int64_t offset = 0;
      for (std::int64_t rest = slot; const Axis& axis : whole) {
        offset += rest % axis.extent * axis.strides[track];
        rest /= axis.extent;
      }
      words.add(offset);
    }
  }
}

}  // namespace kiln::codegen
