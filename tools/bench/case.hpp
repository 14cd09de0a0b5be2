#pragma once

#include <kiln/kiln.hpp>

#include <string>
#include <vector>

namespace kiln::bench {

/// One call to time.
struct Case {
  std::string name;
  Definition definition;
  std::vector<ArgumentSpec> arguments;  ///< Inputs and outputs; each has a buffer of its own.
  std::optional<Dims> axes{};
};

/// The 64-byte pieces of memory that the array touches, in bytes. That is the least that an H100
/// moves between its memory and its L2 cache.
std::int64_t touched_bytes(const ArgumentSpec& array);
std::int64_t touched_bytes(const Case& test);

/// Contiguous maps and reductions, then common awkward layouts. Each touches at least 512 MB.
std::vector<Case> named_cases();

/// Maps and reductions over random types and layouts. Most touch about `large_bytes`.
std::vector<Case> random_cases(std::uint64_t seed, int count, std::int64_t large_bytes);

}  // namespace kiln::bench
