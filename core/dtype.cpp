#include <kiln/dtype.hpp>

#include <charconv>
#include <utility>

namespace kiln {
namespace {

constexpr std::pair<std::string_view, DType> aliases[] = {
    {"bool_", DType::boolean},      {"byte", DType::int8},          {"short", DType::int16},
    {"intc", DType::int32},         {"int", DType::int64},          {"int_", DType::int64},
    {"intp", DType::int64},         {"long", DType::int64},         {"longlong", DType::int64},
    {"ubyte", DType::uint8},        {"ushort", DType::uint16},      {"uintc", DType::uint32},
    {"uint", DType::uint64},        {"uintp", DType::uint64},       {"ulong", DType::uint64},
    {"ulonglong", DType::uint64},   {"half", DType::float16},       {"single", DType::float32},
    {"float", DType::float64},      {"double", DType::float64},     {"csingle", DType::complex64},
    {"complex", DType::complex128}, {"cdouble", DType::complex128},
};

/// A kind's letter and a size in bytes, as "f4".
std::optional<DType> find_by_code(std::string_view code) {
  if (code.empty()) return std::nullopt;
  std::size_t size = 0;
  const char* const end = code.data() + code.size();
  if (std::from_chars(code.data() + 1, end, size).ptr != end) return std::nullopt;
  return find_dtype(static_cast<DTypeKind>(code.front()), size);
}

}  // namespace

std::optional<DType> find_dtype(std::string_view name) {
  for (const DTypeInfo& entry : all_dtypes) {
    if (entry.name == name) return entry.dtype;
  }
  for (const auto& [alias, dtype] : aliases) {
    if (alias == name) return dtype;
  }
  return find_by_code(name);
}

}  // namespace kiln
