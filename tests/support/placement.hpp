#pragma once

#include <kiln/dims.hpp>

#include <utility>

namespace kiln::test {

/// How a view lies in its buffer.
struct Placement {
  Dims order{};  ///< Its axes from slowest to fastest in memory; C order if empty.
  Dims steps{};  ///< Along each axis; negative runs backwards, and 0 repeats. All 1 if empty.
  std::int64_t padding = 0;  ///< Unused elements after each run of the fastest axis.
  std::int64_t offset = 0;   ///< Elements from an aligned address.
};

/// Where that puts a view's elements, counted from the aligned address.
struct Placed {
  Placed(const Dims& shape, Placement placement) : strides(shape), first(placement.offset) {
    for (int axis = placement.order.size(); axis < shape.size(); ++axis)
      placement.order.push_back(axis);
    while (placement.steps.size() < shape.size()) placement.steps.push_back(1);

    std::int64_t span = 1;
    for (int at = shape.size() - 1; at >= 0; --at) {
      const auto axis = static_cast<int>(placement.order[at]);
      strides[axis] = span * placement.steps[axis];
      if (strides[axis] == 0) continue;
      const std::int64_t reach = std::abs(strides[axis]) * (shape[axis] - 1);
      if (strides[axis] < 0) first += reach;
      end += reach;
      span = std::abs(strides[axis]) * shape[axis] + std::exchange(placement.padding, 0);
    }
    end += placement.offset;
  }

  Dims byte_strides(int element_size) const {
    Dims bytes = strides;
    for (std::int64_t& stride : bytes) stride *= element_size;
    return bytes;
  }

  Dims strides;
  std::int64_t first;
  std::int64_t end = 1;  ///< Just past the highest element.
};

}  // namespace kiln::test
