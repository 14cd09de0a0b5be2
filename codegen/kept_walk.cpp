#include "codegen/kept_walk.hpp"

#include <algorithm>

#include "codegen/packing.hpp"

namespace kiln::codegen {
namespace {

/// The walk then returns for the next piece, while the lines that the two share are still cached.
constexpr std::int64_t longest_along_rival = 256;

/// Packs along the fastest axis. A rival wants the rest of the warp, the more so the fewer the
/// terms.
std::int64_t piece_before_rival(const ReductionShape& shape, std::int64_t packs) {
  const std::int64_t pack_bytes =
      (shape.is_rows() ? shape.run : shape.blocking.lanes) * shape.widest_input;
  // Cutting a short axis wastes more of the terms' lines than it saves of the stores'.
  const bool loads_dominate = volume(shape.reduced) >= 2 * line_bytes / shape.streamed_bytes;
  if (shape.rival_is_output && loads_dominate && packs <= 4 * line_bytes / pack_bytes) return packs;
  std::int64_t bytes = sector_bytes;
  if (shape.rival_is_output && shape.widest_input >= 4)
    bytes = std::min(shape.widest_input / 4, 2) * line_bytes;
  if (volume(shape.reduced) <= 2) bytes = vector_bytes;
  return even_piece(packs, divide_up(bytes, pack_bytes));
}

}  // namespace

KeptWalk::KeptWalk(std::vector<Axis> axes, const Layout& layout, int lanes)
    : axes_(std::move(axes)), origins_(origins_of(layout.tracks)) {
  // `along_fastest`, and `left_along_rival`, which stays 1 if there is none.
  origins_.insert(origins_.end(), {0, 1});
  for (Axis& axis : axes_) axis.strides.insert(axis.strides.end(), {&axis == axes_.data(), 0});
  fastest_ = axes_.front();
  axes_.front() = coarsened(fastest_, lanes);
}

KeptWalk::KeptWalk(const ReductionShape& shape, const Layout& layout)
    : KeptWalk(shape.kept, layout, shape.outputs_a_pack()) {
  if (shape.cuts_outputs()) {
    follow_rival(*shape.rival_kept_axis, piece_before_rival(shape, axes_.front().extent));
  }
}

void KeptWalk::follow_rival(int axis, std::int64_t piece) {
  std::rotate(axes_.begin() + 1, axes_.begin() + axis, axes_.begin() + axis + 1);
  const std::int64_t extent = axes_[1].extent;
  origins_.back() = extent;
  axes_[1].strides.back() = -1;
  cut_into_pieces(axes_, 0, piece, 2);
  cut_into_pieces(axes_, 1, even_piece(extent, longest_along_rival), 3);
}

void KeptWalk::cut_into_blocks(std::int64_t packs) { cut_into_pieces(axes_, 0, packs, 1); }

void KeptWalk::add_to(LaunchWords& words, int fixed_rank) const {
  words.add_walk(axes_, fixed_rank, origins_, fastest_.strides);
  words.add(count());
  words.add(fastest_.extent);
}

}  // namespace kiln::codegen
