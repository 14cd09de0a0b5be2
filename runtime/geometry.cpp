#include "runtime/geometry.hpp"

#include <fmt/format.h>

#include "core/fail.hpp"

namespace kiln::runtime {
namespace {

constexpr Dim3 max_grid{0x7fffffff, 65535, 65535};
constexpr Dim3 max_block{1024, 1024, 64};

bool is_within(Dim3 size, Dim3 limit) {
  return size.x > 0 && size.y > 0 && size.z > 0 && size.x <= limit.x && size.y <= limit.y &&
         size.z <= limit.z;
}

std::string to_string(Dim3 size) { return fmt::format("({}, {}, {})", size.x, size.y, size.z); }

}  // namespace

void check_geometry(std::string_view kernel, const LaunchGeometry& geometry, LaunchLimits limits) {
  const auto& [grid, block, shared_bytes] = geometry;
  std::string limit;
  if (!is_within(grid, max_grid)) {
    limit = "a grid runs from (1, 1, 1) to " + to_string(max_grid);
  } else if (!is_within(block, max_block)) {
    limit = "a block runs from (1, 1, 1) to " + to_string(max_block);
  } else if (block.x * block.y * block.z > limits.threads) {
    limit = fmt::format("its limit is {} threads a block", limits.threads);
  } else if (shared_bytes > limits.shared_bytes) {
    limit = fmt::format("its limit is {} bytes", limits.shared_bytes);
  } else {
    return;
  }
  fail(ErrorKind::device, "{}: {}", describe_refusal(kernel, geometry), limit);
}

std::string describe_refusal(std::string_view kernel, const LaunchGeometry& geometry) {
  return fmt::format(
      "cannot launch {} with grid {}, block {} and {} bytes of dynamic shared memory", kernel,
      to_string(geometry.grid), to_string(geometry.block), geometry.shared_bytes);
}

}  // namespace kiln::runtime
