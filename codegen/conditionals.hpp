#pragma once

#include <string>
#include <string_view>

namespace kiln::codegen {

/// Makes `c ? x : 0` and `c ? x : x * slope` compile when `x` is a float16 or a bfloat16.
///
/// C++ refuses them for any type that converts both to and from numbers. So where one operand is
/// plainly arithmetic, the other is passed through `kiln_half::widen`, which turns those two types
/// into float and leaves all others alone. Lines keep their numbers. The result needs
/// kiln/half.cuh.
std::string widen_conditionals(std::string_view code);

}  // namespace kiln::codegen
