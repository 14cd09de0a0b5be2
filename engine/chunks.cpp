#include "engine/chunks.hpp"

#include <numeric>

#include "engine/access.hpp"

namespace kiln::detail {

Chunks::Chunks(const Dims& shape, const Dims& order, const std::function<bool(const Dims&)>& fits)
    : shape_(shape), extents_(shape) {
  for (const std::int64_t axis : order) {
    if (fits(extents_)) return;
    std::int64_t& extent = extents_[static_cast<int>(axis)];
    std::int64_t fitting = 1;
    for (std::int64_t too_long = extent; too_long - fitting > 1;) {
      extent = std::midpoint(fitting, too_long);
      (fits(extents_) ? fitting : too_long) = extent;
    }
    // Whole vectors, where that costs little.
    constexpr std::int64_t round = 64;
    extent = fitting > 4 * round ? fitting / round * round : fitting;
  }
}

std::int64_t Chunks::count_along(int axis) const {
  return (shape_[axis] + extents_[axis] - 1) / extents_[axis];
}

std::int64_t Chunks::count(const Axes& axes) const {
  std::int64_t count = 1;
  for (int axis = 0; axis < shape_.size(); ++axis) count *= axes[axis] ? count_along(axis) : 1;
  return count;
}

Box Chunks::move(Box box, const Axes& axes, std::int64_t index) const {
  for (int axis = shape_.size() - 1; axis >= 0; --axis) {
    if (!axes[axis]) continue;
    box.first[axis] = index % count_along(axis) * extents_[axis];
    box.extents[axis] = std::min(extents_[axis], shape_[axis] - box.first[axis]);
    index /= count_along(axis);
  }
  return box;
}

std::int64_t Chunks::position(const Box& box, const Axes& axes) const {
  std::int64_t position = 0;
  for (int axis = 0; axis < shape_.size(); ++axis) {
    if (axes[axis]) position = position * shape_[axis] + box.first[axis];
  }
  return position;
}

Dims c_order(int rank) {
  Dims order = Dims::filled(rank, 0);
  std::iota(order.begin(), order.end(), 0);
  return order;
}

Dims memory_order(const Array& array) {
  Dims order = c_order(array.rank());
  if (array.is_contiguous()) return order;  // An axis of extent 1 may have any stride.
  std::ranges::stable_sort(order, std::greater(),
                           [&](int axis) { return std::abs(array.strides()[axis]); });
  return order;
}

Array part_of(const Array& array, const Box& box) {
  Dims shape = array.shape();
  auto* data = static_cast<std::byte*>(array.data());
  for (int axis = 0; axis < shape.size(); ++axis) {
    if (shape[axis] == 1) continue;
    data += box.first[axis] * array.strides()[axis];
    shape[axis] = box.extents[axis];
  }
  return Access::view(array, data, array.dtype(), shape, array.strides());
}

Array packed_like(const Array& like, const Dims& order, const Array& memory, void* data) {
  Dims strides = like.shape();
  std::int64_t stride = size_of(like.dtype());
  for (int at = order.size() - 1; at >= 0; --at) {
    const auto axis = static_cast<int>(order[at]);
    strides[axis] = stride;
    stride *= like.shape()[axis];
  }
  return Access::view(memory, data, like.dtype(), like.shape(), strides);
}

}  // namespace kiln::detail
