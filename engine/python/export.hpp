// Kiln's arrays, handed to other libraries without a copy.
#pragma once

#include <kiln/array.hpp>

#include <optional>

#include "engine/python/errors.hpp"

namespace kiln::python {

/// `__dlpack_device__`
nb::tuple dlpack_device();

/// `__dlpack__`
nb::object to_dlpack(const Array& array, nb::handle stream, nb::handle max_version,
                     nb::handle dl_device, std::optional<bool> copy);

/// `__cuda_array_interface__`, version 3
nb::dict cuda_array_interface(const Array& array);

}  // namespace kiln::python
