#include "engine/fusion/casting.hpp"

#include "core/fail.hpp"

namespace kiln {
namespace {

constexpr std::array<std::string_view, 5> casting_names{"no", "equiv", "safe", "same_kind",
                                                        "unsafe"};

bool keeps_kind(DType from, DType to) {
  constexpr std::string_view ascending = "buifc";
  return ascending.find(static_cast<char>(kind_of(from))) <=
         ascending.find(static_cast<char>(kind_of(to)));
}

bool is_safe(DType from, DType to) {
  if (from == to || from == DType::boolean) return true;
  if (!keeps_kind(from, to)) return false;
  const DType from_part = detail::real_dtype(from);
  const DType to_part = detail::real_dtype(to);
  // NumPy counts float64 as holding every integer.
  return from_part == to_part || size_of(from_part) < size_of(to_part) || to_part == DType::float64;
}

}  // namespace

Casting casting_named(std::string_view name) {
  const auto* const found = std::ranges::find(casting_names, name);
  if (found == casting_names.end()) {
    fail(ErrorKind::value, "casting is 'no', 'equiv', 'safe', 'same_kind' or 'unsafe', not '{}'",
         name);
  }
  return static_cast<Casting>(found - casting_names.begin());
}

namespace detail {

Category category_of(DType dtype) {
  switch (kind_of(dtype)) {
    case DTypeKind::boolean: return Category::boolean;
    case DTypeKind::real: return Category::real;
    case DTypeKind::complex: return Category::complex;
    default: return Category::integer;
  }
}

bool can_cast(DType from, DType to, Casting rule) {
  switch (rule) {
    case Casting::safe: return is_safe(from, to);
    case Casting::same_kind: return keeps_kind(from, to);
    case Casting::unsafe: return true;
    default: return from == to;
  }
}

std::string_view describe(Casting rule) { return casting_names[static_cast<int>(rule)]; }

DType default_dtype(DType dtype) {
  constexpr DType by_category[] = {DType::boolean, DType::int64, DType::float64, DType::complex128};
  return dtype == DType::uint64 ? dtype : by_category[static_cast<int>(category_of(dtype))];
}

DType real_dtype(DType dtype) {
  if (kind_of(dtype) != DTypeKind::complex) return dtype;
  return dtype == DType::complex64 ? DType::float32 : DType::float64;
}

DType widened_dtype(DType dtype) {
  return dtype == DType::float16 || dtype == DType::bfloat16 ? DType::float32 : dtype;
}

}  // namespace detail
}  // namespace kiln
