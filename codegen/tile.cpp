#include "codegen/tile.hpp"

#include <algorithm>
#include <bit>
#include <numeric>

#include "codegen/packing.hpp"

namespace kiln::codegen {
namespace {

/// Gives up to a quarter of the threads, if the rest then store whole sectors.
std::int64_t whole_sectors(std::int64_t threads, std::int64_t bytes_each) {
  const std::int64_t unit = sector_bytes / std::gcd(sector_bytes, bytes_each);
  return 4 * (threads % unit) <= threads ? threads - threads % unit : threads;
}

class TileGrower {
 public:
  TileGrower(const Layout& layout, std::span<const TileOrder> orders, int elements)
      : layout_(layout),
        orders_(orders),
        elements_(elements),
        granule_(Dims::filled(layout.rank(), 1)) {
    for (const TileOrder& order : orders) {
      std::int64_t& granule = granule_[order.axes.front()];
      granule = std::max<std::int64_t>(granule, order.lanes);
    }
    tile_ = granule_;
  }

  /// Lengthens the shortest run, over and over, until none can grow. Any axis may use what room is
  /// left.
  Dims grow() {
    std::vector<const TileOrder*> growing;
    for (const TileOrder& order : orders_) growing.push_back(&order);
    while (!growing.empty()) {
      const auto shortest = std::ranges::min_element(
          growing, {}, [&](const TileOrder* order) { return run_bytes(*order); });
      const std::optional<int> axis = cut_axis(layout_, tile_, **shortest);
      if (!axis || !lengthen(*axis)) growing.erase(shortest);
    }
    for (int axis = 0; axis < layout_.rank();) {
      if (!lengthen(axis)) ++axis;
    }
    return tile_;
  }

 private:
  std::int64_t run_bytes(const TileOrder& order) const {
    std::int64_t bytes = order.element_size;
    for (const int axis : order.axes) {
      bytes *= tile_[axis];
      if (tile_[axis] < layout_.axes[axis].extent) break;
    }
    return order.is_realigned ? bytes / 4 : bytes;
  }

  /// Where few boxes span an axis they are made equal, so that the last is not nearly empty.
  std::int64_t balanced(int axis, std::int64_t wanted) const {
    const std::int64_t extent = layout_.axes[axis].extent;
    const std::int64_t boxes = divide_up(extent, wanted);
    // A box of whole packs cannot span an axis that is no multiple of them.
    const std::int64_t most = extent % granule_[axis] == 0 ? extent : divide_up(extent, 2);
    return round_up(std::min(boxes < 8 ? divide_up(extent, boxes) : wanted, most), granule_[axis]);
  }

  bool lengthen(int axis) {
    const std::int64_t now = tile_[axis];
    for (const std::int64_t wanted : {2 * now, now + divide_up(now, 2), now + divide_up(now, 4)}) {
      tile_[axis] = balanced(axis, wanted);
      if (tile_[axis] > now && fits()) return true;
    }
    tile_[axis] = now;
    return false;
  }

  /// The first order is the output's. Others that are not staged follow its threads.
  bool fits() const {
    int bits = thread_field_bits;
    for (int axis = 0; axis < layout_.rank(); ++axis) bits += field_bits(layout_, tile_, axis);
    return bits <= 32 && std::ranges::all_of(orders_, [&](const TileOrder& order) {
             if (!order.is_staged && &order != orders_.data()) return true;
             if (order.is_realigned && tile_[0] > block_threads) return false;
             return element_count(cover(tile_, order).slots) * order.lanes <= elements_ &&
                    (!order.is_staged || staged_copy(tile_, order).size <=
                                             std::int64_t{block_threads} * elements_ / 8 * 9);
           });
  }

  const Layout& layout_;
  std::span<const TileOrder> orders_;
  int elements_;
  Dims granule_;  ///< Each extent stays a multiple of this, so that packs are whole.
  Dims tile_;
};

}  // namespace

Cover cover(const Dims& tile, const TileOrder& order) {
  Cover cover{tile, tile, tile};
  cover.packs[order.axes.front()] /= order.lanes;
  std::int64_t room = block_threads;
  std::int64_t bytes = std::int64_t{order.element_size} * order.lanes;
  for (const int axis : order.axes) {
    cover.threads[axis] = std::min(cover.packs[axis], room);
    if (cover.threads[axis] < cover.packs[axis] && !order.is_staged) {
      cover.threads[axis] = whole_sectors(cover.threads[axis], bytes);
    }
    bytes *= cover.threads[axis];
    cover.slots[axis] = divide_up(cover.packs[axis], cover.threads[axis]);
    room = cover.slots[axis] > 1 ? 1 : room / cover.threads[axis];
  }
  return cover;
}

StagedCopy staged_copy(const Dims& tile, const TileOrder& order) {
  const std::int64_t word = std::max(4 / order.element_size, 1);
  StagedCopy copy{tile, 1};
  for (const int axis : order.axes) {
    const bool spans_banks =
        copy.size >= (order.read_lanes >= 4 ? 4 : 8) * word && copy.size % (2 * word) == 0;
    if (tile[axis] > 1 && spans_banks) copy.size += word;
    copy.strides[axis] = copy.size;
    copy.size *= tile[axis];
  }
  return copy;
}

int field_bits(const Layout& layout, const Dims& tile, int axis) {
  if (layout.axes[axis].extent % tile[axis] == 0) return 0;
  return static_cast<int>(std::bit_width(static_cast<std::uint64_t>(tile[axis] - 1))) + 1;
}

std::optional<int> cut_axis(const Layout& layout, const Dims& tile, const TileOrder& order) {
  const auto cut = std::ranges::find_if(
      order.axes, [&](int axis) { return tile[axis] < layout.axes[axis].extent; });
  return cut == order.axes.end() ? std::nullopt : std::optional(*cut);
}

Dims choose_tile(const Layout& layout, std::span<const TileOrder> orders, int elements) {
  return TileGrower(layout, orders, elements).grow();
}

}  // namespace kiln::codegen
