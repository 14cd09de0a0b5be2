// CuPy's array and indexer types. The host's half is codegen/array_descriptor.cpp.
#pragma once

#include <kiln/base.cuh>

#ifdef KILN_CHECK_BOUNDS
#include <kiln/bounds_fault.cuh>

__device__ kiln::BoundsFault kiln_bounds_fault;
/// Takes the accesses that are out of bounds, so that the kernel ends and harms nothing.
__device__ double2 kiln_bounds_spare;
#endif

namespace kiln {

/// Null, unless bounds are checked and `index` is outside them: then an element to use in its
/// place.
KILN_DEVICE void* catch_stray([[maybe_unused]] const void* data, [[maybe_unused]] int axis,
                              [[maybe_unused]] ptrdiff_t index, [[maybe_unused]] ptrdiff_t extent) {
#ifdef KILN_CHECK_BOUNDS
  if (index < 0 || index >= extent) {
    if (atomicExch(&kiln_bounds_fault.happened, 1U) == 0) {
      kiln_bounds_fault.axis = axis;
      kiln_bounds_fault.data = data;
      kiln_bounds_fault.index = index;
      kiln_bounds_fault.extent = extent;
    }
    return &kiln_bounds_spare;
  }
#endif
  return nullptr;
}

/// Takes the fastest coordinate off a C-order position. Most positions allow 32-bit division.
KILN_DEVICE ptrdiff_t take_coordinate(ptrdiff_t& position, ptrdiff_t extent) {
  const ptrdiff_t whole = position;
  position = (whole | extent) >> 32 ? whole / extent : unsigned(whole) / unsigned(extent);
  return whole - position * extent;
}

}  // namespace kiln

/// An array with its shape and strides. The last parameter is there for code that spells it out.
template <typename Element, int rank, bool contiguous = false, bool = false>
class CArray {
 public:
  static const int ndim = rank;
  static const bool c_contiguous = contiguous;
  typedef Element value_type;
  typedef ptrdiff_t index_t;

  KILN_DEVICE ptrdiff_t size() const { return size_; }
  KILN_DEVICE const ptrdiff_t* shape() const { return shape_; }
  KILN_DEVICE const ptrdiff_t* strides() const { return strides_; }
  KILN_DEVICE Element* data() { return data_; }
  KILN_DEVICE const Element* data() const { return data_; }

  KILN_DEVICE Element& operator[](ptrdiff_t position) { return *at_position(position); }
  KILN_DEVICE const Element& operator[](ptrdiff_t position) const { return *at_position(position); }

  template <typename Coordinate>
  KILN_DEVICE Element& operator[](const Coordinate* coordinates) {
    return *at_coordinates(coordinates);
  }
  template <typename Coordinate>
  KILN_DEVICE const Element& operator[](const Coordinate* coordinates) const {
    return *at_coordinates(coordinates);
  }

  /// For a brace list, whose integers may differ in type.
  struct Coordinates {
    ptrdiff_t values[rank > 1 ? rank : 2];

    template <typename First, typename Second, typename... Rest>
    KILN_DEVICE Coordinates(First first, Second second, Rest... rest)
        : values{ptrdiff_t(first), ptrdiff_t(second), ptrdiff_t(rest)...} {
      static_assert(rank == 0 || rank == 2 + sizeof...(Rest), "give one index for each axis");
    }
  };
  KILN_DEVICE Element& operator[](const Coordinates& at) { return *at_coordinates(at.values); }
  KILN_DEVICE const Element& operator[](const Coordinates& at) const {
    return *at_coordinates(at.values);
  }

 private:
  KILN_DEVICE Element* at_byte(ptrdiff_t offset) const {
    return (Element*)((const char*)data_ + offset);
  }

  KILN_DEVICE Element* at_position(ptrdiff_t position) const {
    if constexpr (rank == 0) return data_;
    if (void* spare = kiln::catch_stray(data_, -1, position, size_)) return (Element*)spare;
    if constexpr (contiguous) return data_ + position;
    ptrdiff_t offset = 0;
#pragma unroll
    for (int axis = rank - 1; axis > 0; --axis) {
      offset += kiln::take_coordinate(position, shape_[axis]) * strides_[axis];
    }
    return at_byte(offset + position * strides_[0]);
  }

  template <typename Coordinate>
  KILN_DEVICE Element* at_coordinates(const Coordinate* coordinates) const {
    ptrdiff_t offset = 0;
#pragma unroll
    for (int axis = 0; axis < rank; ++axis) {
      const ptrdiff_t index = ptrdiff_t(coordinates[axis]);
      if (void* spare = kiln::catch_stray(data_, axis, index, shape_[axis])) return (Element*)spare;
      offset += index * strides_[axis];
    }
    return at_byte(offset);
  }

  Element* data_;
  ptrdiff_t size_;
  ptrdiff_t shape_[rank ? rank : 1];
  ptrdiff_t strides_[rank ? rank : 1];
};

/// A shape, and coordinates within it.
template <int rank, bool = false>
class CIndexer {
 public:
  static const int ndim = rank;

  KILN_DEVICE ptrdiff_t size() const { return size_; }
  KILN_DEVICE const ptrdiff_t* get() const { return coordinates_; }

  KILN_DEVICE void set(ptrdiff_t position) {
#pragma unroll
    for (int axis = rank - 1; axis > 0; --axis) {
      coordinates_[axis] = kiln::take_coordinate(position, shape_[axis]);
    }
    coordinates_[0] = position;
  }

 private:
  ptrdiff_t size_;
  ptrdiff_t shape_[rank ? rank : 1];
  ptrdiff_t coordinates_[rank ? rank : 1];
};
