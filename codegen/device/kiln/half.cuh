// What float16 and bfloat16 share. Both are storage types: an expression converts them to float,
// and rounds only when its result is assigned or cast.
#pragma once

#include <kiln/base.cuh>

// A namespace of their own, so that argument-dependent lookup finds nothing else of Kiln's.
namespace kiln_half {

/// `Format` converts between reals and bits, and knows the bits of infinity.
template <typename Format>
class Half {
 public:
  typedef Format kiln_half_format;

  Half() = default;
  KILN_DEVICE Half(double value) : bits_(Format::narrow(value)) {}
  /// From any other number, CUDA's own half types included.
  template <typename Number,
            typename = decltype(static_cast<float>(*static_cast<Number*>(nullptr)))>
  KILN_DEVICE Half(Number value) : bits_(Format::narrow(static_cast<float>(value))) {}

  KILN_DEVICE operator float() const { return Format::widen(bits_); }

  KILN_DEVICE static Half from_bits(unsigned short bits) {
    Half value;
    value.bits_ = bits;
    return value;
  }
  KILN_DEVICE unsigned short to_bits() const { return bits_; }

  KILN_DEVICE int iszero() const { return (bits_ & 0x7fff) == 0; }
  KILN_DEVICE int isnan() const { return (bits_ & 0x7fff) > Format::infinity; }
  KILN_DEVICE int isinf() const { return (bits_ & 0x7fff) == Format::infinity; }
  KILN_DEVICE int isfinite() const { return (bits_ & 0x7fff) < Format::infinity; }
  KILN_DEVICE int signbit() const { return bits_ >> 15; }

  template <typename Number>
  KILN_DEVICE Half& operator+=(const Number& rhs) {
    return *this = *this + rhs;
  }
  template <typename Number>
  KILN_DEVICE Half& operator-=(const Number& rhs) {
    return *this = *this - rhs;
  }
  template <typename Number>
  KILN_DEVICE Half& operator*=(const Number& rhs) {
    return *this = *this * rhs;
  }
  template <typename Number>
  KILN_DEVICE Half& operator/=(const Number& rhs) {
    return *this = *this / rhs;
  }

 private:
  unsigned short bits_;
};

/// An operand of `?:` whose other operand is a plain number. See widen_conditionals().
template <typename Format>
KILN_DEVICE float widen(Half<Format> value) {
  return value;
}
template <typename Other>
KILN_DEVICE constexpr Other widen(Other value) {
  return value;
}

}  // namespace kiln_half
