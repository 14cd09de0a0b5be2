#include "engine/host_copy.hpp"

#include <cstring>

#include "codegen/layout.hpp"

namespace kiln::detail {
namespace {

/// `axes` have strides in bytes, for `to` and then for `from`.
template <std::int64_t size>
void copy_axes(std::span<const codegen::Axis> axes, std::byte* to, const std::byte* from) {
  const std::int64_t extent = axes.back().extent;
  const std::int64_t to_stride = axes.back().strides[0];
  const std::int64_t from_stride = axes.back().strides[1];
  if (axes.size() > 1) {
    for (std::int64_t at = 0; at < extent; ++at) {
      copy_axes<size>(axes.first(axes.size() - 1), to + at * to_stride, from + at * from_stride);
    }
  } else if (to_stride == size && from_stride == size) {
    std::memcpy(to, from, extent * size);
  } else {
    for (std::int64_t at = 0; at < extent; ++at) {
      std::memcpy(to + at * to_stride, from + at * from_stride, size);
    }
  }
}

}  // namespace

void copy_on_host(const Array& to, const Array& from) {
  codegen::Layout layout{.tracks = {{}, {}}};
  for (int axis = to.rank() - 1; axis >= 0; --axis) {
    layout.axes.push_back({to.shape()[axis], {to.strides()[axis], from.strides()[axis]}});
  }
  codegen::follow_memory_order(layout, std::array{0, 1});
  visit_dtype(to.dtype(), [&](auto element) {
    copy_axes<sizeof element>(layout.axes,
                              static_cast<std::byte*>(to.data()) + layout.tracks[0].origin,
                              static_cast<const std::byte*>(from.data()) + layout.tracks[1].origin);
  });
}

}  // namespace kiln::detail
