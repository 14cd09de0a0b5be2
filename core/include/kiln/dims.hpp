#pragma once

#include <kiln/export.hpp>

#include <algorithm>
#include <cstdint>
#include <initializer_list>
#include <span>
#include <string>

namespace kiln {

inline constexpr int max_rank = 32;

/// One integer an axis: a shape, strides or a list of axes. It never allocates.
class KILN_API Dims {
 public:
  using value_type = std::int64_t;

  Dims() {}  // NOLINT(modernize-use-equals-default): "= default" would zero the unused values.
  Dims(std::initializer_list<std::int64_t> values) : Dims(std::span(values)) {}
  explicit Dims(std::span<const std::int64_t> values) {
    for (const std::int64_t value : values) push_back(value);
  }
  Dims(const Dims& other) { *this = other; }
  Dims& operator=(const Dims& other) {  // NOLINT(bugprone-unhandled-self-assignment): harmless.
    size_ = other.size_;
    for (int axis = 0; axis < size_; ++axis) values_[axis] = other.values_[axis];
    return *this;
  }

  static Dims filled(int size, std::int64_t value) {
    Dims dims;
    for (int axis = 0; axis < size; ++axis) dims.push_back(value);
    return dims;
  }

  int size() const { return size_; }
  bool empty() const { return size_ == 0; }
  std::int64_t* begin() { return values_; }
  std::int64_t* end() { return values_ + size_; }
  const std::int64_t* begin() const { return values_; }
  const std::int64_t* end() const { return values_ + size_; }
  std::int64_t& operator[](int axis) { return values_[axis]; }
  std::int64_t operator[](int axis) const { return values_[axis]; }

  void push_back(std::int64_t value) {
    if (size_ == max_rank) throw_too_many_axes();
    values_[size_++] = value;
  }

  friend bool operator==(const Dims& a, const Dims& b) { return std::ranges::equal(a, b); }

 private:
  [[noreturn]] static void throw_too_many_axes();

  int size_ = 0;
  std::int64_t values_[max_rank];
};

/// The number of elements. Throws if an extent is negative or the array could not be addressed.
KILN_API std::int64_t element_count(const Dims& shape);

/// The strides of a C-ordered array, in the unit of `element_size`.
KILN_API Dims c_strides(const Dims& shape, std::int64_t element_size);

KILN_API bool is_c_contiguous(const Dims& shape, const Dims& strides, std::int64_t element_size);

/// As "[4, 3]".
KILN_API std::string to_string(const Dims& dims);

/// The size of a grid in blocks, or of a block in threads.
struct Dim3 {
  unsigned x = 1;
  unsigned y = 1;
  unsigned z = 1;

  friend bool operator==(const Dim3&, const Dim3&) = default;
};

}  // namespace kiln
