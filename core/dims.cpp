#include <fmt/format.h>
#include <fmt/ranges.h>
#include <kiln/dims.hpp>

#include "core/limits.hpp"

namespace kiln {

void Dims::throw_too_many_axes() {
  fail(ErrorKind::value, "arrays have at most {} axes", max_rank);
}

std::int64_t element_count(const Dims& shape) {
  std::int64_t count = 1;  // Of the nonzero extents, since strides are products of those.
  bool empty = false;
  for (const std::int64_t extent : shape) {
    if (extent < 0) fail(ErrorKind::value, "shape {} has a negative extent", to_string(shape));
    if (extent == 0) {
      empty = true;
    } else if (__builtin_mul_overflow(count, extent, &count) || count > limits::max_span) {
      fail(ErrorKind::value, "shape {} has too many elements", to_string(shape));
    }
  }
  return empty ? 0 : count;
}

void limits::check_span(const Dims& shape, const Dims& strides) {
  for (int axis = 0; axis < shape.size(); ++axis) {
    const std::int64_t longest = max_span / std::max<std::int64_t>(shape[axis], 1);
    if (strides[axis] > longest || strides[axis] < -longest) {
      fail(ErrorKind::value, "shape {} with strides {} reaches past any memory", to_string(shape),
           to_string(strides));
    }
  }
}

Dims c_strides(const Dims& shape, std::int64_t element_size) {
  element_count(shape);
  Dims strides = shape;
  std::int64_t stride = element_size;
  for (int axis = shape.size() - 1; axis >= 0; --axis) {
    strides[axis] = stride;
    stride *= std::max<std::int64_t>(shape[axis], 1);
  }
  return strides;
}

bool is_c_contiguous(const Dims& shape, const Dims& strides, std::int64_t element_size) {
  if (std::ranges::find(shape, 0) != shape.end()) return true;
  std::int64_t stride = element_size;
  for (int axis = shape.size() - 1; axis >= 0; --axis) {
    if (shape[axis] != 1 && strides[axis] != stride) return false;
    stride *= shape[axis];
  }
  return true;
}

std::string to_string(const Dims& dims) { return fmt::format("[{}]", fmt::join(dims, ", ")); }

}  // namespace kiln
