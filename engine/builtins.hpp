// The kernel that the engine itself needs.
#pragma once

#include <kiln/definition.hpp>

#include <array>

namespace kiln::detail {

/// Copies an array, or fills one from a scalar.
inline ElementwiseDefinition assign_definition() {
  return {.name = "assign", .in_params = "T x", .out_params = "T y", .operation = "y = x"};
}

/// It only moves bits, so one dtype serves all of the same size.
inline constexpr std::array assign_dtypes{DType::uint8, DType::uint16, DType::uint32, DType::uint64,
                                          DType::complex128};

constexpr DType assign_dtype(DType dtype) {
  return find_dtype(DTypeKind::unsigned_integer, size_of(dtype)).value_or(assign_dtypes.back());
}

}  // namespace kiln::detail
