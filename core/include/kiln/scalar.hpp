#pragma once

#include <kiln/dtype.hpp>

#include <cstddef>
#include <cstring>
#include <string>

namespace kiln {

/// One value of any dtype.
class KILN_API Scalar {
 public:
  Scalar() = default;

  template <Element T>
  Scalar(T value) : dtype_(dtype_of<T>) {
    std::memcpy(bytes_, &value, sizeof value);
  }

  /// Reads one element, at any alignment.
  static Scalar load(DType dtype, const void* element);

  DType dtype() const { return dtype_; }
  const void* data() const { return bytes_; }

  /// The same value in another dtype. Reals round; nothing else is lost. A fraction or an imaginary
  /// part with no place to go is a type error, and an integer out of range an overflow error.
  Scalar to(DType dtype) const;

  template <Element T>
  T as() const {
    T value;
    std::memcpy(static_cast<void*>(&value), to(dtype_of<T>).bytes_, sizeof value);
    return value;
  }

 private:
  alignas(16) std::byte bytes_[16] = {};
  DType dtype_ = DType::boolean;
};

/// The shortest text that reads back as the same value.
KILN_API std::string to_string(const Scalar& scalar);

}  // namespace kiln
