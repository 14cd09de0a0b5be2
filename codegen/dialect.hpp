// The types and names that users' code sees with no include, and the headers that supply them.
#pragma once

#include <kiln/dtype.hpp>

#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace kiln::codegen {

/// How device code spells a dtype, as "long long" or "thrust::complex<float>".
std::string_view c_type_of(DType dtype);

/// The device headers that a kernel needs, in include order, as "kiln/float16.cuh". They go before
/// the user's preamble. `identifiers` are all those in the user's strings and -D options; `include`
/// among them stands for a header that may use anything.
std::vector<std::string_view> dialect_headers(std::span<const std::string_view> identifiers,
                                              std::span<const DType> dtypes);

/// The lines that include those headers, for the user's strings and options in `texts`. A constant
/// or a type that the user declares is left for them to declare.
std::string dialect_prelude(std::span<const std::string_view> texts, std::span<const DType> dtypes);

/// Whether a kernel with those strings and dtypes has float16 or bfloat16 values.
bool uses_half_types(std::span<const std::string_view> texts, std::span<const DType> dtypes);

}  // namespace kiln::codegen
