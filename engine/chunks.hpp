// Cuts a loop over host arrays into boxes that fit a buffer.
#pragma once

#include <kiln/array.hpp>

#include <functional>
#include <vector>

namespace kiln::detail {

/// A part of a loop: where it starts on each axis, and how far it goes.
struct Box {
  Dims first;
  Dims extents;
};

/// Boxes of one size, but for those at the far ends.
class Chunks {
 public:
  using Axes = std::vector<bool>;

  /// Cuts the axes in `order`, each down to 1 before the next, until `fits(extents)`. In C order,
  /// a box thus holds consecutive positions.
  Chunks(const Dims& shape, const Dims& order, const std::function<bool(const Dims&)>& fits);

  /// The first box, which no other exceeds.
  Box largest() const { return {Dims::filled(shape_.size(), 0), extents_}; }
  /// The number of boxes along `axes`.
  std::int64_t count(const Axes& axes) const;
  /// `box`, moved along `axes` to the place with that index.
  Box move(Box box, const Axes& axes, std::int64_t index) const;
  /// The C-order position of the box's first element, counting only along `axes`.
  std::int64_t position(const Box& box, const Axes& axes) const;

 private:
  std::int64_t count_along(int axis) const;

  Dims shape_;
  Dims extents_;
};

/// The axes of an array, from the slowest in memory to the fastest.
Dims memory_order(const Array& array);
Dims c_order(int rank);

/// The part of `array` in `box`. It has the loop's rank, and an axis of extent 1 is broadcast.
Array part_of(const Array& array, const Box& box);

/// An array like `like`, packed at `data` with its axes in `order`, in the storage of `memory`.
Array packed_like(const Array& like, const Dims& order, const Array& memory, void* data);

}  // namespace kiln::detail
