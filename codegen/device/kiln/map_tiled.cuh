// The tiled schedule: a block takes a box of elements, shaped so that every operand is read in
// long runs. An input whose fast axis is not the output's crosses shared memory.
//
// A box, slot or thread that would overhang slides back over its neighbour instead. So loads need
// no bounds, and only the user's code and the stores skip what is covered twice. For that, the last
// track of a walk holds a bit field for each thing that slides, biased so that a repeat carries
// into the field's guard bit.
#pragma once

#include <kiln/operands.cuh>

namespace kiln {

/// One order in which a block's threads cover the box: a pack is at thread part + slot part.
template <typename Index, int rank, int tracks, int slots>
struct TileView {
  Walk<Index, rank, tracks> thread;
  Index last_thread;
  Index slot[slots][tracks];

  KILN_DEVICE Point<Index, tracks> first_pack() const {
    Point<Index, tracks> point;
    point.set(thread, min(Index(threadIdx.x), last_thread));
    return point;
  }

  KILN_DEVICE Site<Index> site(const Point<Index, tracks>& first, int at) const {
    return {first.on, slot[at], 1, thread.lane_step};
  }
};

template <typename Index, int rank, int tracks, int slots>
struct TiledLaunch {
  Walk<Index, rank, tracks + 1> grid;
  Index slide[rank][tracks + 1];  ///< Of the last box along each axis of the grid.
  TileView<Index, rank, tracks + 1, slots> view;
  Index guards;
};

/// Threads take the elements of the output's view as they come.
struct InOrder {
  template <typename View, typename First>
  KILN_DEVICE auto site(const View& view, const First& first, int slot) const {
    return view.site(first, slot);
  }
};

/// For an output whose rows start anywhere within a 32-byte sector. Stores to parts of sectors
/// saturate the L2 cache, so each run of the box is rotated until the warps meet between sectors.
template <typename Element, int track>
struct Realigned {
  const Element* output;

  template <typename Index>
  struct Rotated {
    Site<Index> site;
    Index turn;

    KILN_DEVICE Index step(int on) const { return site.step(on); }
    KILN_DEVICE Index offset(int on, int = 0) const { return site.offset(on) + turn * step(on); }
  };

  template <typename View, typename Index, int tracks>
  KILN_DEVICE Rotated<Index> site(const View& view, const Point<Index, tracks>& first,
                                  int slot) const {
    const Divider<Index>& run = view.thread.axes[0].extent;
    const Index thread = min(Index(threadIdx.x), view.last_thread);
    const Index place = thread - run.quotient(thread) * run.divisor;
    const Site<Index> plain = view.site(first, slot);
    const Index start =
        reinterpret_cast<size_t>(output) / sizeof(Element) + plain.offset(track) - place;
    const Index turn = -start % Index(32 / sizeof(Element));
    return {plain, place + turn < run.divisor ? turn : turn - run.divisor};
  }
};

/// An input that crosses shared memory. In the output's view, its track is an offset in that copy.
/// Its own `View` has two tracks: the offset in memory, and the offset in the copy.
template <typename Element, int track, int lanes, int slots, Access fetch_access, int fetch_lanes,
          typename View>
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
  template <typename Index>
  KILN_DEVICE void stage(const Index* tile) {
    __shared__ Pack<Element, word_lanes> copy[capacity / word_lanes];
    Input<Element, 0, fetch_access, fetch_lanes, fetch_slots> fetched(this->data);
    this->data = copy[0].lane;

    auto first = view.first_pack();
    first.on[0] += tile[track];
#pragma unroll
    for (int slot = 0; slot < fetch_slots; ++slot) fetched.load(slot, view.site(first, slot));
#pragma unroll
    for (int slot = 0; slot < fetch_slots; ++slot) {
      Element* const to = this->data + view.site(first, slot).offset(1);
#pragma unroll
      for (int lane = 0; lane < fetch_lanes; lane += word_lanes) {
        copy_pack<Element, word_lanes>(to + lane, &fetched.packs[slot].lane[lane]);
      }
    }
  }
};

template <typename Operand>
constexpr bool is_staged = false;
template <typename Element, int track, int lanes, int slots, Access fetch_access, int fetch_lanes,
          typename View>
constexpr bool is_staged<Staged<Element, track, lanes, slots, fetch_access, fetch_lanes, View>> =
    true;

template <typename Operand, typename Index>
KILN_DEVICE void stage(Operand& operand, const Index* tile) {
  if constexpr (is_staged<Operand>) operand.stage(tile);
}

/// Loads the operand's packs if it is of the wanted kind: staged, or read straight from memory.
template <bool staged, typename Operand, typename Where, int... slot>
KILN_DEVICE void load_if(Operand& operand, const Where* sites, Indices<slot...>) {
  if constexpr (is_staged<Operand> == staged) (operand.load(slot, sites[slot]), ...);
}

/// This block's box: its part of each track.
template <typename Index, int rank, int tracks, int slots>
KILN_DEVICE Point<Index, tracks + 1> find_tile(
    const TiledLaunch<Index, rank, tracks, slots>& launch) {
  Point<Index, tracks + 1> tile;
  tile.set(launch.grid, blockIdx.x);
  Index rest = blockIdx.x;
  repeat<rank>([&](int axis) KILN_INLINE {
    const Divider<Index>& tiles = launch.grid.axes[axis].extent;
    const Index outer = tiles.quotient(rest);
    tile.move(launch.slide[axis], rest + 1 == (outer + 1) * tiles.divisor);
    rest = outer;
  });
  return tile;
}

/// The operands come in the order of their tracks.
template <int lanes, int... slot, typename Index, int rank, int tracks, int slots, typename Order,
          typename Body, typename... Operands>
KILN_DEVICE void map_tiled(Indices<slot...> each,
                           const TiledLaunch<Index, rank, tracks, slots>& launch,
                           const Order& order, const Body& body, Operands&&... operands) {
  const auto& view = launch.view;
  const auto tile = find_tile(launch);
  auto first = view.first_pack();
  // A copy in shared memory starts afresh in each box.
  constexpr bool moves_with_tile[] = {!is_staged<Operands>..., true};
  repeat<tracks + 1>(
      [&](int track) KILN_INLINE { first.on[track] += moves_with_tile[track] * tile.on[track]; });
  // The lowest field counts threads down, for the slots that slide.
  first.on[tracks] += threadIdx.x <= view.last_thread ? 255 - threadIdx.x : 512;

  const decltype(order.site(view, first, 0)) sites[] = {order.site(view, first, slot)...};

  (load_if<false>(operands, sites, each), ...);
  (stage(operands, tile.on), ...);
  if constexpr ((is_staged<Operands> || ...)) __syncthreads();
  (load_if<true>(operands, sites, each), ...);
  ((sites[slot].offset(tracks) & launch.guards
        ? void()
        : map_pack(body, slot, sites[slot], Upto<lanes>{}, operands...)),
   ...);
}

}  // namespace kiln
