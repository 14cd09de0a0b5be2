#include "engine/python/indexing.hpp"

#include <nanobind/stl/optional.h>
#include <nanobind/stl/string_view.h>
#include <kiln/numpy.hpp>

#include "engine/python/function_call.hpp"
#include "engine/python/operands.hpp"

namespace kiln::python {
namespace {

using namespace nb::literals;

bool is_position(const Array& array) {
  const DTypeKind kind = kind_of(array.dtype());
  return array.rank() == 0 &&
         (kind == DTypeKind::signed_integer || kind == DTypeKind::unsigned_integer);
}

Subscript to_subscript(nb::handle item) {
  if (item.is_none()) return NewAxis{};
  if (item.is(Py_Ellipsis)) return Ellipsis{};
  if (PySlice_Check(item.ptr())) return to_slice(item);
  if (const Array* array = find_array(item); array && is_position(*array))
    return to_position(*array);
  // A bool or an array in an index selects by NumPy's advanced rules.
  if (!PyIndex_Check(item.ptr()) || PyBool_Check(item.ptr()) || PySequence_Check(item.ptr())) {
    raise(PyExc_IndexError,
          "an index holds integers, slices, None and ..., or to read, slices and one array of "
          "integers; not %s",
          class_name(item));
  }
  return to_integer(item);
}

/// Any library's array, or whatever NumPy makes one of, as it is or as a device array.
nb::object as_device_array(nb::handle value, nb::handle dtype = nb::none()) {
  return nb::module_::import_("kiln").attr("asarray")(value, dtype);
}

Array take(const Array& array, nb::handle indices, std::optional<int> axis, std::string_view mode) {
  constexpr std::array<std::string_view, 3> modes{"raise", "wrap", "clip"};
  const auto* const found = std::ranges::find(modes, mode);
  if (found == modes.end()) raise(PyExc_ValueError, "mode must be 'raise', 'wrap' or 'clip'");
  // NumPy would make an empty list an array of reals.
  const bool is_empty_list = PyList_Check(indices.ptr()) && nb::len(indices) == 0;
  const nb::object positions =
      as_device_array(indices, is_empty_list ? numpy_dtype(DType::int64) : nb::handle(Py_None));
  return np::take(array, *find_array(positions), axis,
                  static_cast<np::TakeMode>(found - modes.begin()), CallStream().get());
}

bool is_index_array(nb::handle item) {
  return find_array(item) != nullptr || PyList_Check(item.ptr()) || is_numpy_array(item);
}

/// One array among slices takes along its axis. Anything else is a basic index.
Array index(const Array& array, nb::handle key) {
  if (is_index_array(key)) return take(array, key, 0, "raise");
  if (!PyTuple_Check(key.ptr())) return array.index({to_subscript(key)});
  const Objects items(PySequence_Fast_ITEMS(key.ptr()), nb::len(key));
  const auto taken = std::ranges::find_if(items, is_index_array);
  const auto slices =
      std::ranges::count_if(items, [](PyObject* item) { return PySlice_Check(item); });
  if (taken == items.end() || slices + 1 != std::ssize(items))
    return array.index(to_subscripts(key));
  std::vector<Subscript> subscripts;
  for (PyObject* const item : items)
    subscripts.emplace_back(item == *taken ? Slice{} : to_slice(item));
  return take(array.index(subscripts), *taken, static_cast<int>(taken - items.begin()), "raise");
}

void assign(const Array& array, nb::handle key, nb::handle value) {
  const Array target = array.index(to_subscripts(key));
  const CallStream stream;
  Operands<Argument> operands(1, stream);
  if (!operands.add(value, false)) {
    const nb::object values = as_device_array(value, numpy_dtype(array.dtype()));
    np::assign(target, *find_array(values), stream.get());
  } else if (const Argument& source = operands.arguments().front(); source.array() != nullptr) {
    np::assign(target, *source.array(), stream.get());
  } else {
    target.fill(source.scalar(), stream.get());
  }
  operands.finish();
}

}  // namespace

std::int64_t to_position(const Array& array) {
  if (!is_position(array)) raise(PyExc_TypeError, "only a 0-d array of integers is an integer");
  return array.download(CallStream().get()).item().as<std::int64_t>();
}

std::vector<Subscript> to_subscripts(nb::handle key) {
  if (!PyTuple_Check(key.ptr())) return {to_subscript(key)};
  std::vector<Subscript> subscripts;
  for (const nb::handle item : key) subscripts.push_back(to_subscript(item));
  return subscripts;
}

void bind_indexing(nb::class_<Array>& type) {
  type.def("__getitem__", index, "key"_a.none())
      .def("__setitem__", assign, "key"_a.none(), "value"_a)
      .def("take", take, "indices"_a, "axis"_a = nb::none(), "mode"_a = "raise");
}

}  // namespace kiln::python
