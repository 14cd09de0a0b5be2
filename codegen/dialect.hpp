// The types and names that users' code sees with no include, and the headers that supply them.
#pragma once

#include <kiln/dtype.hpp>

#include <span>
#include <string_view>
#include <vector>

namespace kiln::codegen {

/// How device code spells a dtype, as "long long" or "complex<float>".
std::string_view c_type_of(DType dtype);

/// The device headers that a kernel needs, in include order, as "kiln/float16.cuh". They go before
/// the user's preamble. `identifiers` are all those in the user's strings and -D options.
std::vector<std::string_view> dialect_headers(std::span<const std::string_view> identifiers,
                                              std::span<const DType> dtypes);

}  // namespace kiln::codegen
