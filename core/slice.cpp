#include <kiln/slice.hpp>

#include <algorithm>

#include "core/fail.hpp"

namespace kiln {

Slice::Selection Slice::select(std::int64_t extent) const {
  if (step == 0) fail(ErrorKind::value, "a slice's step cannot be zero");
  const bool forward = step > 0;
  const std::int64_t lowest = forward ? 0 : -1;
  const std::int64_t highest = forward ? extent : extent - 1;
  const auto place = [&](std::int64_t position) {
    return std::clamp(position < 0 ? position + extent : position, lowest, highest);
  };
  const auto [near_end, far_end] =
      forward ? std::pair(lowest, highest) : std::pair(highest, lowest);
  const std::int64_t first = start ? place(*start) : near_end;
  const std::int64_t distance = (stop ? place(*stop) : far_end) - first;
  if (forward ? distance <= 0 : distance >= 0) return {0, 0};
  return {first, (distance + (forward ? -1 : 1)) / step + 1};
}

}  // namespace kiln
