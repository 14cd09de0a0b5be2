#pragma once

#include <kiln/array.hpp>

namespace kiln::detail {

/// Copies between host arrays of one shape and dtype that do not overlap, at any strides.
void copy_on_host(const Array& to, const Array& from);

}  // namespace kiln::detail
