#include "engine/python/convert.hpp"

#include <cmath>
#include <string>

#include "engine/python/array.hpp"
#include "engine/python/numpy.hpp"
#include "engine/python/streams.hpp"

namespace kiln::python {
namespace {

/// An integer beyond 64 bits becomes a real, which a real parameter takes and any other refuses.
Scalar integer_scalar(PyObject* value) {
  int overflow = 0;
  const std::int64_t narrow = PyLong_AsLongLongAndOverflow(value, &overflow);
  if (overflow == 0) return narrow;
  const std::uint64_t wide = PyLong_AsUnsignedLongLong(value);
  if (!PyErr_Occurred()) return wide;
  PyErr_Clear();
  const double real = PyLong_AsDouble(value);
  if (PyErr_Occurred()) throw nb::python_error();
  // Rounding must not bring a value just below int64's range back into it.
  return real == -0x1p63 ? std::nextafter(real, -INFINITY) : real;
}

const Array* find_0d_array(nb::handle value) {
  const Array* const array = find_array(value);
  return array != nullptr && array->rank() == 0 ? array : nullptr;
}

std::optional<std::int64_t> slice_bound(nb::handle bound) {
  if (bound.is_none()) return std::nullopt;
  const Py_ssize_t clamped = PyNumber_AsSsize_t(bound.ptr(), nullptr);
  if (clamped == -1 && PyErr_Occurred()) throw nb::python_error();
  return std::max(clamped, -PY_SSIZE_T_MAX);
}

}  // namespace

nb::object find_attribute(nb::handle object, nb::handle name) {
  PyObject* const value = PyObject_GetAttr(object.ptr(), name.ptr());
  if (value || !PyErr_ExceptionMatches(PyExc_AttributeError)) return checked(value);
  PyErr_Clear();
  return {};
}

bool is_true(nb::handle value) {
  const int truth = PyObject_IsTrue(value.ptr());
  if (truth < 0) throw nb::python_error();
  return truth != 0;
}

std::int64_t to_integer(nb::handle value) {
  const Py_ssize_t integer = PyNumber_AsSsize_t(value.ptr(), PyExc_OverflowError);
  if (integer == -1 && PyErr_Occurred()) throw nb::python_error();
  return integer;
}

std::uintptr_t to_address(nb::handle value) {
  const std::uintptr_t address = PyLong_AsSize_t(checked(PyNumber_Index(value.ptr())).ptr());
  if (PyErr_Occurred()) throw nb::python_error();
  return address;
}

Dims to_dims(nb::handle value) {
  if (!PySequence_Check(value.ptr()) || find_0d_array(value)) return {to_integer(value)};
  Dims dims;
  for (const nb::handle item : nb::tuple(value)) dims.push_back(to_integer(item));
  return dims;
}

nb::object to_tuple(const Dims& dims) {
  nb::object tuple = checked(PyTuple_New(dims.size()));
  for (int axis = 0; axis < dims.size(); ++axis) {
    PyTuple_SET_ITEM(tuple.ptr(), axis, nb::int_(dims[axis]).release().ptr());
  }
  return tuple;
}

Slice to_slice(nb::handle value) {
  if (!PySlice_Check(value.ptr()) && !PyRange_Check(value.ptr())) {
    raise(PyExc_TypeError, "expected a slice or a range, not %s", class_name(value));
  }
  return {slice_bound(value.attr("start")), slice_bound(value.attr("stop")),
          slice_bound(value.attr("step")).value_or(1)};
}

std::optional<Scalar> to_scalar(nb::handle value) {
  PyObject* const object = value.ptr();
  if (PyBool_Check(object)) return object == Py_True;
  if (PyLong_Check(object)) return integer_scalar(object);
  if (PyFloat_Check(object)) return PyFloat_AS_DOUBLE(object);
  if (PyComplex_Check(object)) {
    return std::complex(PyComplex_RealAsDouble(object), PyComplex_ImagAsDouble(object));
  }
  return from_numpy_scalar(value);
}

Scalar to_number(nb::handle value) {
  if (const std::optional<Scalar> scalar = to_scalar(value)) return *scalar;
  if (const Array* const array = find_0d_array(value))
    return array->download(CallStream().get()).item();
  raise(PyExc_TypeError, "expected a number, not %s", class_name(value));
}

bool is_f_contiguous(const Array& array) { return array.transpose().is_contiguous(); }

bool is_fortran_order(std::optional<std::string_view> order, const Array* like) {
  if (order == "C" || order == "c") return false;
  if (order == "F" || order == "f") return true;
  if (!order || order == "A" || order == "a" || order == "K" || order == "k") {
    return like && !like->is_contiguous() && is_f_contiguous(*like);
  }
  raise(PyExc_ValueError, "order must be 'C', 'F', 'A' or 'K', not '%s'",
        std::string(*order).c_str());
}

}  // namespace kiln::python
