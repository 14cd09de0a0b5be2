// Failures, as the Python exceptions that CuPy and PyCUDA raise for them.
#pragma once

#include <nanobind/nanobind.h>

namespace nb = nanobind;

namespace kiln::python {

/// Raises `type` with a message in the format of PyUnicode_FromFormat.
template <typename... Args>
[[noreturn]] void raise(PyObject* type, const char* format, Args... args) {
  PyErr_Format(type, format, args...);
  throw nb::python_error();
}

/// Takes ownership of what a C API function returned, or throws the error that it set.
inline nb::object checked(PyObject* result) {
  if (!result) throw nb::python_error();
  return nb::steal(result);
}

inline const char* class_name(nb::handle object) { return Py_TYPE(object.ptr())->tp_name; }

/// Makes the C++ exception being handled Python's current error.
void restore_exception() noexcept;

}  // namespace kiln::python
