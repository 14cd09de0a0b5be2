// The tiled schedule: a block takes a box of elements, shaped so that every operand is read in
// long runs. An input whose fast axis is not the output's crosses shared memory.
//
// The last track of each walk checks bounds. It holds a bit field for each axis, biased so that a
// coordinate past the box, or past the array, carries into that field's guard bit.
#pragma once

#include <kiln/operands.cuh>

namespace kiln {

/// One order in which a block's threads cover the box: a pack is at thread part + slot part.
template <typename Index, int rank, int tracks, int slots>
struct TileView {
  Walk<Index, rank, tracks + 1> thread;
  Index threads;  ///< The rest of the block is idle.
  Index slot[slots][tracks + 1];
  Index guards;

  /// `tile` is the box's own part of each track.
  KILN_DEVICE Site<Index, tracks + 1> corner(const Index* tile) const {
    auto site = locate(thread, Index(threadIdx.x)).moved(tile);
    if (threadIdx.x >= threads) site.first[tracks] = 1U << 30;  // One of the guard bits.
    return site;
  }

  KILN_DEVICE bool covers(const Site<Index, tracks + 1>& corner, int at) const {
    return ((corner.first[tracks] + slot[at][tracks]) & guards) == 0;
  }
};

template <typename Index, int rank, int tracks, int slots>
struct TiledLaunch {
  Walk<Index, rank, tracks + 1> grid;
  Index last_tile_bias[rank];  ///< Narrows the bounds of the last box along each axis of the grid.
  TileView<Index, rank, tracks, slots> view;
};

/// An input that crosses shared memory. In the output's view, its track is an offset in that copy.
/// Its own `View` has two tracks: the offset in memory, and the offset in the copy.
template <typename Element, int track, int lanes, int slots, int fetch_lanes, typename View>
struct Staged : Input<Element, track, Access::strided, lanes, slots> {
  static constexpr int fetch_slots = lanes * slots / fetch_lanes;
  /// A full box, and an eighth more for the padding that spreads it over the banks.
  static constexpr int capacity = 256 * lanes * slots / 8 * 9;
  static constexpr int word_lanes =
      sizeof(Element) < 4 && sizeof(Element) * fetch_lanes >= 4 ? 4 / sizeof(Element) : 1;

  const View& view;

  KILN_DEVICE Staged(const Element* memory, const View& order)
      : Input<Element, track, Access::strided, lanes, slots>(memory), view(order) {}

  /// Copies the box that starts at `tile`, and from then on reads the copy.
  template <typename Index, int tracks>
  KILN_DEVICE void stage(const Site<Index, tracks>& tile) {
    __shared__ Pack<Element, word_lanes> words[capacity / word_lanes];
    Element* const copy = words[0].lane;
    Input<Element, 0, Access::vector, fetch_lanes, fetch_slots> fetched(this->data);
    this->data = copy;

    const Index start[] = {tile.first[track], 0, tile.first[tracks - 1]};
    const auto corner = view.corner(start);
#pragma unroll
    for (int slot = 0; slot < fetch_slots; ++slot) {
      if (view.covers(corner, slot)) fetched.load(slot, corner.moved(view.slot[slot]));
    }
#pragma unroll
    for (int slot = 0; slot < fetch_slots; ++slot) {
      if (!view.covers(corner, slot)) continue;
      Element* const to = copy + corner.moved(view.slot[slot]).offset(1);
#pragma unroll
      for (int lane = 0; lane < fetch_lanes; lane += word_lanes) {
        copy_pack<Element, word_lanes>(to + lane, &fetched.value(slot, lane));
      }
    }
  }
};

template <typename Operand>
constexpr bool is_staged = false;
template <typename Element, int track, int lanes, int slots, int fetch_lanes, typename View>
constexpr bool is_staged<Staged<Element, track, lanes, slots, fetch_lanes, View>> = true;

template <typename Operand, typename Where>
KILN_DEVICE void stage(Operand& operand, const Where& tile) {
  if constexpr (is_staged<Operand>) operand.stage(tile);
}

/// This block's box: its part of each track, and of the bounds.
template <typename Index, int rank, int tracks, int slots>
KILN_DEVICE Site<Index, tracks + 1> find_tile(
    const TiledLaunch<Index, rank, tracks, slots>& launch) {
  auto tile = locate(launch.grid, Index(blockIdx.x));
  Index rest = blockIdx.x;
#pragma unroll
  for (int axis = 0; axis < rank; ++axis) {
    const Divider<Index>& tiles = launch.grid.axes[axis].extent;
    const Index outer = tiles.quotient(rest);
    if (rest + 1 == (outer + 1) * tiles.divisor) tile.first[tracks] += launch.last_tile_bias[axis];
    rest = outer;
  }
  return tile;
}

/// The operands come in the order of their tracks.
template <int lanes, int slots, typename Index, int rank, int tracks, typename Body,
          typename... Operands>
KILN_DEVICE void map_tiled(const TiledLaunch<Index, rank, tracks, slots>& launch, const Body& body,
                           Operands&&... operands) {
  const auto tile = find_tile(launch);
  // A copy in shared memory starts afresh in each box.
  Index start[] = {!is_staged<Operands>..., 1};
#pragma unroll
  for (int track = 0; track <= tracks; ++track) start[track] *= tile.first[track];

  const auto& view = launch.view;
  const auto corner = view.corner(start);
#pragma unroll
  for (int slot = 0; slot < slots; ++slot) {
    if (!view.covers(corner, slot)) continue;
    const auto site = corner.moved(view.slot[slot]);
    ((is_staged<Operands> ? void() : operands.load(slot, site)), ...);
  }

  (stage(operands, tile), ...);
  if constexpr ((is_staged<Operands> || ...)) __syncthreads();

#pragma unroll
  for (int slot = 0; slot < slots; ++slot) {
    if (!view.covers(corner, slot)) continue;
    const auto site = corner.moved(view.slot[slot]);
    ((is_staged<Operands> ? operands.load(slot, site) : void()), ...);
#pragma unroll
    for (int lane = 0; lane < lanes; ++lane) body(operands.value(slot, lane)...);
    (operands.store(slot, site), ...);
  }
}

}  // namespace kiln
