#pragma once

#include <kiln/dims.hpp>
#include <kiln/slice.hpp>

#include <optional>

namespace kiln {

/// The settings of a call that shape its loop.
struct LoopOptions {
  LoopOptions() {}  // NOLINT(modernize-use-equals-default): "= default" would zero the unused Dims.

  std::optional<Dims> axes;  ///< Reductions: the axes to reduce; all of them if absent.
  bool keepdims = false;     ///< Reductions: leave the reduced axes in the result, with extent 1.
  std::optional<std::int64_t> size;  ///< Maps with no plain array: the number of elements.
  std::optional<int> block_size;     ///< Maps that use `threadIdx`: threads a block.
  /// Pointer kernels: the values of `i`. A missing or negative bound refers to the first array's
  /// size; any other is taken as it is.
  std::optional<Slice> range;
};

}  // namespace kiln
