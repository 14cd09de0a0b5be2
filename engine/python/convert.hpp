// Python's numbers, shapes and slices as Kiln's values, and back.
#pragma once

#include <kiln/array.hpp>

#include <optional>
#include <span>
#include <string_view>

#include "engine/python/errors.hpp"

namespace kiln::python {

using Objects = std::span<PyObject* const>;

/// A string that is never freed, for lookups that compare by address.
inline nb::handle intern(const char* text) {
  return checked(PyUnicode_InternFromString(text)).release();
}

/// Null if `object` has no such attribute. Any other failure of a property is raised.
nb::object find_attribute(nb::handle object, nb::handle name);

inline bool is_given(nb::handle value) { return value && !value.is_none(); }
bool is_true(nb::handle value);

/// Takes anything with `__index__`.
std::int64_t to_integer(nb::handle value);
std::uintptr_t to_address(nb::handle value);

/// Takes one integer or a sequence of them.
Dims to_dims(nb::handle value);
nb::object to_tuple(const Dims& dims);

/// One result by itself, and any other number as a tuple.
template <typename Results, typename Convert>
nb::object pack(Results&& results, Convert convert, bool always_tuple = false) {
  if (results.size() == 1 && !always_tuple) return convert(results[0]);
  nb::object tuple = checked(PyTuple_New(std::ssize(results)));
  for (std::size_t index = 0; index < results.size(); ++index) {
    PyTuple_SET_ITEM(tuple.ptr(), index, convert(results[index]).release().ptr());
  }
  return tuple;
}

/// Takes a `slice` or a `range`.
Slice to_slice(nb::handle value);

/// Nothing unless `value` is one of Python's or NumPy's numbers.
std::optional<Scalar> to_scalar(nb::handle value);
/// One of those, or a 0-d array, which is read from the device. Anything else is a type error.
Scalar to_number(nb::handle value);

bool is_f_contiguous(const Array& array);

/// Whether NumPy's `order` asks for Fortran's. "A" and "K" follow `like`, if there is one.
bool is_fortran_order(std::optional<std::string_view> order, const Array* like = nullptr);

}  // namespace kiln::python
