// The parts of the extension module, in the order in which they are added to it.
#pragma once

#include "engine/python/errors.hpp"

namespace kiln::python {

void bind_errors(nb::module_& module);
void bind_host_buffer(nb::module_& module);
void bind_streams(nb::module_& module);
void bind_array(nb::module_& module);
void bind_creation(nb::module_& module);
void bind_inspection(nb::module_& module);
void bind_kernels(nb::module_& module);
void bind_numerics(nb::module_& module);
void bind_functions(nb::module_& module);
void bind_operators(nb::module_& module);
void bind_raw_kernels(nb::module_& module);

}  // namespace kiln::python
