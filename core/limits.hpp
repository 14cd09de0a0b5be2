// How much input Kiln takes. Each limit is far above real use, and is listed in docs/limits.md.
// Those that size fixed arrays, such as max_rank, are defined beside them.
#pragma once

#include <kiln/dims.hpp>

#include <string_view>

#include "core/fail.hpp"

namespace kiln::limits {

struct Limit {
  std::uint64_t most;
  std::string_view what;
  ErrorKind kind = ErrorKind::value;

  /// Throws if `count` is past the limit. The message starts with `culprit`, if any.
  void check(std::uint64_t count, std::string_view culprit = "") const {
    if (count <= most) return;
    fail(kind, "{}{}more than the limit of {} {}", culprit, culprit.empty() ? "" : ": ", most,
         what);
  }
};

constexpr std::uint64_t mib = 1 << 20;

inline constexpr Limit code{8 * mib, "bytes of code in a kernel"};
inline constexpr Limit headers{64 * mib, "bytes in a kernel's headers", ErrorKind::file};
inline constexpr Limit include_depth{200, "nested includes"};

inline constexpr Limit expression_depth{200, "levels of nesting in an expression"};
inline constexpr Limit expression_values{65536, "values in a fused function"};

inline constexpr Limit kernel_file{32 * mib, "bytes in a kernel file", ErrorKind::file};
inline constexpr Limit json_depth{16, "levels of nesting in a kernel file"};
inline constexpr Limit json_keys{64, "keys in an object"};
inline constexpr Limit combinations{65536, "combinations of types, ranks and scalars"};

inline constexpr Limit binary{1024 * mib, "bytes in a binary", ErrorKind::file};
inline constexpr Limit bundle{4096 * mib, "bytes in a bundle", ErrorKind::file};

/// Of an array's elements, and of the bytes that one axis spans. It leaves room to add up all axes,
/// to multiply by the widest element and to round up, without overflow.
inline constexpr std::int64_t max_span = std::int64_t{1} << 56;

/// Throws a value error if an axis spans more than that.
void check_span(const Dims& shape, const Dims& strides);

}  // namespace kiln::limits
