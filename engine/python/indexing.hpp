// Reading and writing an array through an index.
#pragma once

#include <kiln/array.hpp>

#include <vector>

#include "engine/python/errors.hpp"

namespace kiln::python {

/// Reads a 0-d array of integers from the device.
std::int64_t to_position(const Array& array);

/// A basic index, in which such an array stands for its integer.
std::vector<Subscript> to_subscripts(nb::handle key);

void bind_indexing(nb::class_<Array>& type);

}  // namespace kiln::python
