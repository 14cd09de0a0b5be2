#pragma once

#include <kiln/export.hpp>

#include <cstdint>
#include <optional>

namespace kiln {

/// Python's `start:stop:step`. Negative positions count from the end, and bounds are clamped.
struct KILN_API Slice {
  std::optional<std::int64_t> start{};
  std::optional<std::int64_t> stop{};
  std::int64_t step = 1;

  struct Selection {
    std::int64_t first;
    std::int64_t count;
  };
  /// What the slice takes from an axis. Throws a value error if the step is zero.
  Selection select(std::int64_t extent) const;
};

}  // namespace kiln
