// kiln.ndarray, which is an Array on the device.
#pragma once

#include <kiln/array.hpp>

#include <optional>
#include <string_view>

#include "engine/python/errors.hpp"

namespace kiln::python {

/// Set when the module loads.
inline PyTypeObject* array_type = nullptr;

/// Null unless `value` is a kiln.ndarray.
inline const Array* find_array(nb::handle value) {
  const bool found = Py_IS_TYPE(value.ptr(), array_type) && nb::inst_ready(value);
  return found ? nb::inst_ptr<Array>(value) : nullptr;
}

/// A kiln.ndarray, or for a host array NumPy's.
nb::object to_python(Array&& array);

/// The values in a NumPy array: `out`, or a new one if that is None.
nb::object download(const Array& array, nb::handle stream, std::optional<std::string_view> order,
                    nb::handle out);

/// `ndarray.data`: the address of an array's first element. It keeps the memory alive.
struct MemoryPointer {
  Array array;
};

/// The constructor of kiln.ndarray.
Array construct_array(nb::handle shape, nb::handle dtype, const MemoryPointer* memory,
                      nb::handle strides, std::optional<std::string_view> order);

}  // namespace kiln::python
