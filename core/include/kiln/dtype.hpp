#pragma once

#include <kiln/export.hpp>
#include <kiln/half.hpp>

#include <array>
#include <complex>
#include <concepts>
#include <cstdint>
#include <optional>
#include <string_view>

namespace kiln {

enum class DType : std::uint8_t {
  boolean,
  int8,
  int16,
  int32,
  int64,
  uint8,
  uint16,
  uint32,
  uint64,
  float16,
  bfloat16,
  float32,
  float64,
  complex64,
  complex128,
};

/// Each value is NumPy's letter for the kind.
enum class DTypeKind : char {
  boolean = 'b',
  signed_integer = 'i',
  unsigned_integer = 'u',
  real = 'f',
  complex = 'c',
};

struct DTypeInfo {
  DType dtype;
  std::string_view name;  ///< As NumPy spells it.
  DTypeKind kind;
  int size;
};

inline constexpr std::array<DTypeInfo, 15> all_dtypes{{
    {DType::boolean, "bool", DTypeKind::boolean, 1},
    {DType::int8, "int8", DTypeKind::signed_integer, 1},
    {DType::int16, "int16", DTypeKind::signed_integer, 2},
    {DType::int32, "int32", DTypeKind::signed_integer, 4},
    {DType::int64, "int64", DTypeKind::signed_integer, 8},
    {DType::uint8, "uint8", DTypeKind::unsigned_integer, 1},
    {DType::uint16, "uint16", DTypeKind::unsigned_integer, 2},
    {DType::uint32, "uint32", DTypeKind::unsigned_integer, 4},
    {DType::uint64, "uint64", DTypeKind::unsigned_integer, 8},
    {DType::float16, "float16", DTypeKind::real, 2},
    {DType::bfloat16, "bfloat16", DTypeKind::real, 2},
    {DType::float32, "float32", DTypeKind::real, 4},
    {DType::float64, "float64", DTypeKind::real, 8},
    {DType::complex64, "complex64", DTypeKind::complex, 8},
    {DType::complex128, "complex128", DTypeKind::complex, 16},
}};

constexpr const DTypeInfo& info(DType dtype) { return all_dtypes[static_cast<std::size_t>(dtype)]; }
constexpr std::string_view name_of(DType dtype) { return info(dtype).name; }
constexpr DTypeKind kind_of(DType dtype) { return info(dtype).kind; }
constexpr int size_of(DType dtype) { return info(dtype).size; }

/// The dtype of that kind and size in bytes, if there is one. A 2-byte real is float16.
constexpr std::optional<DType> find_dtype(DTypeKind kind, std::size_t size) {
  for (const DTypeInfo& entry : all_dtypes) {
    if (entry.kind == kind && static_cast<std::size_t>(entry.size) == size) return entry.dtype;
  }
  return std::nullopt;
}

/// Understands NumPy's names and aliases: "float32", "double", "f4". "float" and "int" are 64-bit.
KILN_API std::optional<DType> find_dtype(std::string_view name);

/// A C++ type that an array can hold.
template <typename T>
concept Element = (std::is_arithmetic_v<T> && sizeof(T) <= 8) || std::same_as<T, Float16> ||
                  std::same_as<T, BFloat16> || std::same_as<T, std::complex<float>> ||
                  std::same_as<T, std::complex<double>>;

template <Element T>
inline constexpr DType dtype_of = [] {
  if (std::same_as<T, bool>) return DType::boolean;
  if (std::same_as<T, Float16>) return DType::float16;
  if (std::same_as<T, BFloat16>) return DType::bfloat16;
  if (std::floating_point<T>) return *find_dtype(DTypeKind::real, sizeof(T));
  if (std::signed_integral<T>) return *find_dtype(DTypeKind::signed_integer, sizeof(T));
  if (std::unsigned_integral<T>) return *find_dtype(DTypeKind::unsigned_integer, sizeof(T));
  return *find_dtype(DTypeKind::complex, sizeof(T));
}();

/// Calls `visitor` with a zero of the C++ type that `dtype` stands for.
template <typename Visitor>
decltype(auto) visit_dtype(DType dtype, Visitor&& visitor) {
  switch (dtype) {
    case DType::boolean: return visitor(bool{});
    case DType::int8: return visitor(std::int8_t{});
    case DType::int16: return visitor(std::int16_t{});
    case DType::int32: return visitor(std::int32_t{});
    case DType::int64: return visitor(std::int64_t{});
    case DType::uint8: return visitor(std::uint8_t{});
    case DType::uint16: return visitor(std::uint16_t{});
    case DType::uint32: return visitor(std::uint32_t{});
    case DType::uint64: return visitor(std::uint64_t{});
    case DType::float16: return visitor(Float16{});
    case DType::bfloat16: return visitor(BFloat16{});
    case DType::float32: return visitor(float{});
    case DType::float64: return visitor(double{});
    case DType::complex64: return visitor(std::complex<float>{});
    case DType::complex128: break;
  }
  return visitor(std::complex<double>{});
}

}  // namespace kiln
