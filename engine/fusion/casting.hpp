// NumPy's rules for going from one dtype to another.
#pragma once

#include <kiln/function.hpp>

namespace kiln::detail {

/// The order of kinds in which a weak scalar fits any dtype at or above its own.
enum class Category : std::uint8_t { boolean, integer, real, complex };

Category category_of(DType dtype);

bool can_cast(DType from, DType to, Casting rule);
std::string_view describe(Casting rule);

/// The dtype of a weak scalar where no array decides it.
DType default_dtype(DType dtype);
/// The dtype of a complex number's parts; any other stays.
DType real_dtype(DType dtype);
/// float32 for the 16-bit reals; any other stays.
DType widened_dtype(DType dtype);

}  // namespace kiln::detail
