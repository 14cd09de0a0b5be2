#include "tools/bench/case.hpp"

#include <algorithm>
#include <array>

namespace kiln::bench {
namespace {

constexpr std::int64_t piece = 64;

/// How many runs start at each place within a piece.
using Starts = std::array<std::int64_t, piece>;

Starts repeated(const Starts& starts, std::int64_t stride, std::int64_t extent) {
  Starts result{};
  for (std::int64_t step = 0; step < std::min(extent, piece); ++step) {
    const std::int64_t times = (extent - step + piece - 1) / piece;
    for (std::int64_t place = 0; place < piece; ++place) {
      result[(place + step * stride) % piece] += starts[place] * times;
    }
  }
  return result;
}

}  // namespace

std::int64_t touched_bytes(const ArgumentSpec& array) {
  if (!array.shape) return 0;
  const Dims strides = array.strides.value_or(c_strides(*array.shape, size_of(array.dtype)));
  std::vector<std::pair<std::int64_t, std::int64_t>> axes;
  std::int64_t lowest = array.offset;
  for (int axis = 0; axis < strides.size(); ++axis) {
    const std::int64_t extent = (*array.shape)[axis];
    if (extent > 1) axes.emplace_back(std::abs(strides[axis]), extent);
    lowest += std::min<std::int64_t>(strides[axis] * (extent - 1), 0);
  }
  std::ranges::sort(axes);

  // A run has no gap that could hold a whole piece.
  std::int64_t run = size_of(array.dtype);
  auto axis = axes.begin();
  for (; axis != axes.end() && axis->first - run < piece; ++axis) {
    run += axis->first * (axis->second - 1);
  }
  Starts starts{};
  starts[lowest % piece] = 1;
  for (; axis != axes.end(); ++axis) starts = repeated(starts, axis->first, axis->second);

  std::int64_t pieces = 0;
  for (std::int64_t place = 0; place < piece; ++place) {
    pieces += starts[place] * ((place + run + piece - 1) / piece);
  }
  return pieces * piece;
}

std::int64_t touched_bytes(const Case& test) {
  std::int64_t bytes = 0;
  for (const ArgumentSpec& argument : test.arguments) bytes += touched_bytes(argument);
  return bytes;
}

}  // namespace kiln::bench
