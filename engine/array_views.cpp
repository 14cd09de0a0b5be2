// Views of an array: the same memory under another shape and strides.
#include <algorithm>

#include "core/fail.hpp"
#include "engine/access.hpp"

namespace kiln {
namespace {

std::optional<std::int64_t> wrapped(std::int64_t index, std::int64_t count) {
  if (index < -count || index >= count) return std::nullopt;
  return index < 0 ? index + count : index;
}

int checked_axis(std::int64_t axis, int rank) {
  const std::optional<std::int64_t> index = wrapped(axis, rank);
  if (!index) fail(ErrorKind::axis, "axis {} is out of range for an array of rank {}", axis, rank);
  return static_cast<int>(*index);
}

template <typename Kind>
int count_of(std::span<const Subscript> subscripts) {
  return static_cast<int>(std::ranges::count_if(
      subscripts, [](const Subscript& entry) { return std::holds_alternative<Kind>(entry); }));
}

Dims resolve_unknown_extent(Dims shape, const Array& array) {
  const Dims asked = shape;
  if (auto* const unknown = std::ranges::find(shape, -1); unknown != shape.end()) {
    *unknown = 1;
    const std::int64_t known = element_count(shape);
    if (known == 0) fail(ErrorKind::value, "shape {} leaves its extent -1 open", to_string(asked));
    *unknown = array.size() / known;
  }
  if (element_count(shape) != array.size()) {
    fail(ErrorKind::value, "cannot reshape an array of shape {} to {}", to_string(array.shape()),
         to_string(asked));
  }
  return shape;
}

/// Deals the new axes out of each evenly spaced run of the old ones, from the fastest on. Nothing
/// if a new axis would straddle two runs.
std::optional<Dims> reshaped_strides(const Array& array, const Dims& shape) {
  if (array.is_contiguous()) return c_strides(shape, size_of(array.dtype()));
  Dims strides = shape;
  int old_axis = array.rank();
  std::int64_t stride = 0;
  std::int64_t left_in_run = 1;
  for (int axis = shape.size() - 1; axis >= 0; --axis) {
    while (left_in_run % shape[axis] != 0) {
      const std::int64_t extent = array.shape()[--old_axis];
      if (extent == 1) continue;
      if (left_in_run == 1) stride = array.strides()[old_axis];
      if (array.strides()[old_axis] != stride * left_in_run) return std::nullopt;
      left_in_run *= extent;
    }
    strides[axis] = stride;
    stride *= shape[axis];
    left_in_run /= shape[axis];
  }
  return strides;
}

}  // namespace

Array Array::index(std::span<const Subscript> subscripts) const {
  const int indexed = count_of<std::int64_t>(subscripts) + count_of<Slice>(subscripts);
  if (indexed > rank())
    fail(ErrorKind::index, "{} indices are too many for rank {}", indexed, rank());
  if (count_of<Ellipsis>(subscripts) > 1)
    fail(ErrorKind::index, "an index can have only one ellipsis");

  Array view = *this;
  view.shape_ = view.strides_ = {};
  std::int64_t offset = 0;
  int axis = 0;
  const auto add_axis = [&](std::int64_t extent, std::int64_t stride) {
    view.shape_.push_back(extent);
    view.strides_.push_back(stride);
  };
  const auto keep_axes = [&](int end) {
    for (; axis < end; ++axis) add_axis(shape_[axis], strides_[axis]);
  };
  for (const Subscript& subscript : subscripts) {
    if (const auto* const position = std::get_if<std::int64_t>(&subscript)) {
      const std::optional<std::int64_t> at = wrapped(*position, shape_[axis]);
      if (!at) {
        fail(ErrorKind::index, "index {} is out of range for axis {} of extent {}", *position, axis,
             shape_[axis]);
      }
      offset += *at * strides_[axis++];
    } else if (const auto* const range = std::get_if<Slice>(&subscript)) {
      const auto [first, count] = range->select(shape_[axis]);
      offset += first * strides_[axis];
      add_axis(count, strides_[axis++] * (count > 1 ? range->step : 1));
    } else if (std::holds_alternative<NewAxis>(subscript)) {
      add_axis(1, 0);
    } else {
      keep_axes(axis + rank() - indexed);
    }
  }
  keep_axes(rank());
  if (view.size() > 0) view.data_ = static_cast<std::byte*>(data_) + offset;
  return view;
}

Array Array::slice(int axis, const Slice& slice) const {
  std::vector<Subscript> subscripts(checked_axis(axis, rank()), Slice{});
  subscripts.emplace_back(slice);
  return index(subscripts);
}

Array Array::transpose() const {
  Array view = *this;
  std::ranges::reverse(view.shape_);
  std::ranges::reverse(view.strides_);
  return view;
}

Array Array::transpose(const Dims& axes) const {
  Array view = *this;
  std::uint64_t seen = 0;
  for (int axis = 0; axis < axes.size() && axes.size() == rank(); ++axis) {
    const int source = checked_axis(axes[axis], rank());
    seen |= std::uint64_t{1} << source;
    view.shape_[axis] = shape_[source];
    view.strides_[axis] = strides_[source];
  }
  if (axes.size() != rank() || seen + 1 != std::uint64_t{1} << rank()) {
    fail(ErrorKind::value, "{} is not an order of {} axes", to_string(axes), rank());
  }
  return view;
}

Array Array::reshape(const Dims& shape, const Stream* stream) const {
  Array view = *this;
  view.shape_ = resolve_unknown_extent(shape, *this);
  const std::optional<Dims> strides = reshaped_strides(*this, view.shape_);
  if (!strides) return copy(stream).reshape(shape);
  view.strides_ = *strides;
  return view;
}

Array Array::view(DType dtype) const {
  Array view = *this;
  view.dtype_ = dtype;
  const int from = size_of(dtype_);
  const int to = size_of(dtype);
  if (from == to) return view;

  const int last = rank() - 1;
  const auto is_whole = [&](std::int64_t bytes) { return bytes % to == 0; };
  if (last >= 0 && (strides_[last] == from || shape_[last] <= 1) && is_whole(shape_[last] * from)) {
    view.shape_[last] = shape_[last] * from / to;
    view.strides_[last] = to;
    element_count(view.shape_);  // A broadcast array may have too many of the smaller elements.
    if (is_whole(reinterpret_cast<std::intptr_t>(data_)) &&
        std::ranges::all_of(view.strides_, is_whole)) {
      return view;
    }
  }
  fail(ErrorKind::value, "a {} array of shape {} and strides {} is not made of whole, aligned {}s",
       name_of(dtype_), to_string(shape_), to_string(strides_), name_of(dtype));
}

}  // namespace kiln
