#pragma once

#include <kiln/array.hpp>

#include <string_view>

namespace kiln::cli {

/// Prints "name: dtype [shape]" and then the values, nested in brackets. A terminal gets only the
/// edges of a large array; a pipe or a file gets all of it.
void print_array(std::string_view name, const Array& on_host);

}  // namespace kiln::cli
