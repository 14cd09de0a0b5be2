#include <fmt/format.h>
#include <kiln/scalar.hpp>

#include <cmath>
#include <limits>
#include <utility>

#include "core/fail.hpp"

namespace kiln {
namespace {

template <typename T>
constexpr bool is_complex = kind_of(dtype_of<T>) == DTypeKind::complex;

/// Calls `visitor` with the value in the widest type of its kind, which holds it exactly.
template <typename Visitor>
auto visit_widened(const Scalar& scalar, Visitor visitor) {
  return visit_dtype(scalar.dtype(), [&]<typename T>(T value) {
    std::memcpy(static_cast<void*>(&value), scalar.data(), sizeof value);
    if constexpr (is_complex<T>) {
      return visitor(std::complex<double>(value));
    } else if constexpr (std::unsigned_integral<T>) {
      return visitor(std::uint64_t{value});
    } else if constexpr (std::signed_integral<T>) {
      return visitor(std::int64_t{value});
    } else {
      return visitor(double{value});
    }
  });
}

template <std::integral To, std::integral From>
bool fits(From value) {
  return std::in_range<To>(value);
}

template <std::integral To>
bool fits(double value) {
  return value >= static_cast<double>(std::numeric_limits<To>::min()) &&
         value < std::ldexp(1.0, std::numeric_limits<To>::digits);
}

template <typename To, typename From>
To convert(From value, const Scalar& original) {
  constexpr std::string_view target = name_of(dtype_of<To>);
  if constexpr (is_complex<From> && is_complex<To>) {
    return To(value);
  } else if constexpr (is_complex<From>) {
    if (value.imag() != 0) {
      fail(ErrorKind::type, "{} cannot hold the imaginary part of {}", target, to_string(original));
    }
    return convert<To>(value.real(), original);
  } else if constexpr (is_complex<To>) {
    return To(static_cast<typename To::value_type>(value));
  } else if constexpr (std::same_as<To, bool>) {
    return value != 0;
  } else if constexpr (std::integral<To>) {
    if (std::floating_point<From> && std::trunc(value) != static_cast<double>(value)) {
      fail(ErrorKind::type, "{} is not a whole number, as {} needs", to_string(original), target);
    }
    if (!fits<To>(value)) {
      fail(ErrorKind::overflow, "{} is out of range for {}", to_string(original), target);
    }
    return static_cast<To>(value);
  } else if constexpr (std::floating_point<To>) {
    return static_cast<To>(value);
  } else {
    return To(static_cast<double>(value));
  }
}

}  // namespace

Scalar Scalar::load(DType dtype, const void* element) {
  if (dtype == DType::boolean) return *static_cast<const std::byte*>(element) != std::byte{0};
  Scalar scalar;
  scalar.dtype_ = dtype;
  std::memcpy(scalar.bytes_, element, size_of(dtype));
  return scalar;
}

Scalar Scalar::to(DType dtype) const {
  if (dtype == dtype_) return *this;
  return visit_widened(*this, [&](auto value) {
    return visit_dtype(dtype, [&]<typename To>(To) { return Scalar(convert<To>(value, *this)); });
  });
}

std::string to_string(const Scalar& scalar) {
  return visit_dtype(scalar.dtype(), [&]<typename T>(T) {
    const T value = scalar.as<T>();
    if constexpr (is_complex<T>) {
      return fmt::format("{}{:+}j", value.real(), value.imag());
    } else if constexpr (std::is_arithmetic_v<T>) {
      return fmt::format("{}", value);
    } else {
      return fmt::format("{}", float{value});
    }
  });
}

}  // namespace kiln
