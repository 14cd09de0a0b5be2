#include "codegen/launch_words.hpp"

#include <algorithm>
#include <bit>

namespace kiln::codegen {

void LaunchWords::add(std::int64_t value) {
  static_assert(std::endian::native == std::endian::little);
  const auto low_bytes = std::as_bytes(std::span(&value, 1)).first(wide_ ? 8 : 4);
  bytes_.insert(bytes_.end(), low_bytes.begin(), low_bytes.end());
}

void LaunchWords::add(std::span<const std::int64_t> values) {
  for (const std::int64_t value : values) add(value);
}

// Granlund and Montgomery's method, with the multiplier's leading one left out.
void LaunchWords::add_divider(std::int64_t divisor) {
  const auto nonzero = static_cast<std::uint64_t>(std::max<std::int64_t>(divisor, 1));
  const auto shift = static_cast<int>(std::bit_width(nonzero - 1));
  const __uint128_t excess = std::bit_ceil(nonzero) - nonzero;
  add(divisor);
  add(static_cast<std::int64_t>((excess << (wide_ ? 64 : 32)) / nonzero + 1));
  add(shift);
}

void LaunchWords::add_walk(std::span<const Axis> axes, int fixed_rank,
                           std::span<const std::int64_t> origins,
                           std::span<const std::int64_t> lane_steps) {
  add(std::ssize(axes));
  add(origins);
  add(lane_steps);
  const Axis* faster = nullptr;
  for (const Axis& axis : axes) {
    add_divider(axis.extent);
    for (std::size_t track = 0; track < origins.size(); ++track) {
      add(axis.strides[track] - (faster != nullptr ? faster->extent * faster->strides[track] : 0));
    }
    faster = &axis;
  }
  if (fixed_rank == 0) {
    const std::size_t axis_bytes = (3 + origins.size()) * (wide_ ? 8 : 4);
    bytes_.resize(bytes_.size() + (max_rank - axes.size()) * axis_bytes);
  }
}

}  // namespace kiln::codegen
