#pragma once

#include <kiln/export.hpp>

#include <cstdint>

namespace kiln {

/// An IEEE binary16 value in host memory. Conversion rounds once, to nearest even.
struct KILN_API Float16 {
  Float16() = default;
  explicit Float16(double value);
  operator float() const;

  std::uint16_t bits;
};

/// A bfloat16 value in host memory. Conversion rounds once, to nearest even.
struct KILN_API BFloat16 {
  BFloat16() = default;
  explicit BFloat16(double value);
  operator float() const;

  std::uint16_t bits;
};

}  // namespace kiln
