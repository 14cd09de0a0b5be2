#include "engine/python/array.hpp"

#include <nanobind/stl/optional.h>
#include <nanobind/stl/string_view.h>
#include <kiln/numpy.hpp>

#include <vector>

#include "engine/python/bindings.hpp"
#include "engine/python/convert.hpp"
#include "engine/python/export.hpp"
#include "engine/python/foreign.hpp"
#include "engine/python/functions.hpp"
#include "engine/python/numpy.hpp"

namespace kiln::python {
namespace {

using namespace nb::literals;

struct Flags {
  bool c_contiguous;
  bool f_contiguous;
  bool writeable;
};

bool holds_integers(const Array& array) {
  const DTypeKind kind = kind_of(array.dtype());
  return kind == DTypeKind::signed_integer || kind == DTypeKind::unsigned_integer;
}

Subscript to_subscript(nb::handle item) {
  if (item.is_none()) return NewAxis{};
  if (item.is(Py_Ellipsis)) return Ellipsis{};
  if (PySlice_Check(item.ptr())) return to_slice(item);
  if (const Array* array = find_array(item);
      array && array->rank() == 0 && holds_integers(*array)) {
    return array->download(CallStream().get()).item().as<std::int64_t>();
  }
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

void fill(const Array& array, nb::handle value) {
  const std::optional<Scalar> scalar = to_scalar(value);
  if (!scalar)
    raise(PyExc_TypeError, "an array is filled with a number, not %s", class_name(value));
  array.fill(*scalar, CallStream().get());
}

void copy_into(const Array& target, nb::handle source, nb::handle given_stream) {
  const CallStream stream(given_stream);
  if (const Array* array = find_array(source)) {
    target.copy_from(*array, stream.get());
  } else if (is_numpy_array(source)) {
    target.copy_from(HostView(source).array(), stream.get());
  } else if (const auto foreign = import_array(source, stream, Tenure::one_call)) {
    target.copy_from(foreign->array, stream.get());
    hand_back(*foreign, stream);
  } else {
    raise(PyExc_TypeError, "expected an array, not %s", class_name(source));
  }
}

void assign(const Array& array, nb::handle key, nb::handle value) {
  const Array target = array.index(to_subscripts(key));
  const CallStream stream;
  if (to_scalar(value)) {
    fill(target, value);
  } else if (const Array* own = find_array(value)) {
    np::assign(target, *own, stream.get());
  } else if (is_numpy_array(value)) {
    np::assign(target, HostView(value).array(), stream.get());
  } else if (const auto foreign = import_array(value, stream, Tenure::one_call)) {
    np::assign(target, foreign->array, stream.get());
    hand_back(*foreign, stream);
  } else {
    const nb::object values = as_device_array(value, numpy_dtype(array.dtype()));
    np::assign(target, *find_array(values), stream.get());
  }
}

/// Takes `f(2, 3)` and `f((2, 3))` alike.
Dims spread_dims(const nb::args& args) { return to_dims(args.size() == 1 ? args[0] : args); }

Array transpose(const Array& array, const nb::args& axes) {
  const bool reverses = axes.empty() || (axes.size() == 1 && axes[0].is_none());
  return reverses ? array.transpose() : array.transpose(spread_dims(axes));
}

nb::object values(const Array& array) { return download(array, {}, "C", nb::none()); }

nb::object item(const Array& array) {
  if (array.size() != 1) {
    raise(PyExc_ValueError, "an array of %lld elements is not one number",
          static_cast<long long>(array.size()));
  }
  return values(array).attr("item")();
}

std::int64_t length(const Array& array) {
  if (array.rank() == 0) raise(PyExc_TypeError, "a 0-d array has no length");
  return array.shape()[0];
}

void bind_layout(nb::class_<Array>& type) {
  type.def_prop_ro("shape", [](const Array& self) { return to_tuple(self.shape()); })
      .def_prop_ro("strides", [](const Array& self) { return to_tuple(self.strides()); })
      .def_prop_ro("dtype", [](const Array& self) { return numpy_dtype(self.dtype()); })
      .def_prop_ro("itemsize", [](const Array& self) { return size_of(self.dtype()); })
      .def_prop_ro("ndim", &Array::rank)
      .def_prop_ro("size", &Array::size)
      .def_prop_ro("nbytes", &Array::bytes)
      .def_prop_ro("data", [](const Array& self) { return MemoryPointer{self}; })
      .def_prop_ro("flags",
                   [](const Array& self) {
                     return Flags{self.is_contiguous(), is_f_contiguous(self), self.is_writable()};
                   })
      .def("__len__", length);
}

void bind_views(nb::class_<Array>& type) {
  type.def_prop_ro("T", [](const Array& self) { return self.transpose(); })
      .def("transpose", transpose)
      .def("reshape",
           [](const Array& self, const nb::args& shape) {
             return self.reshape(spread_dims(shape), CallStream().get());
           })
      .def("ravel",
           [](const Array& self) {
             const CallStream stream;
             return (self.is_contiguous() ? self : self.copy(stream.get())).reshape({self.size()});
           })
      .def("__getitem__", index, "key"_a.none())
      .def("__iter__", [](nb::handle self) {
        length(nb::cast<const Array&>(self));
        return checked(PySeqIter_New(self.ptr()));
      });
}

void bind_values(nb::class_<Array>& type) {
  type.def("get", download, "stream"_a = nb::none(), "order"_a = "C", "out"_a = nb::none(),
           "A copy in a NumPy array. It waits for the work on this array.")
      .def("set", copy_into, "arr"_a, "stream"_a = nb::none(),
           "Takes the values of an array of the same shape and dtype.")
      .def("copy", [](const Array& self) { return self.copy(CallStream().get()); })
      .def("fill", fill, "value"_a)
      .def("__setitem__", assign, "key"_a.none(), "value"_a)
      .def("take", take, "indices"_a, "axis"_a = nb::none(), "mode"_a = "raise")
      .def("item", item)
      .def("tolist", [](const Array& self) { return values(self).attr("tolist")(); })
      .def("__bool__", [](const Array& self) { return is_true(item(self)); })
      .def("__int__", [](const Array& self) { return nb::int_(item(self)); })
      .def("__float__", [](const Array& self) { return nb::float_(item(self)); })
      .def("__complex__", [](const Array& self) { return nb::handle(&PyComplex_Type)(item(self)); })
      .def("__repr__", [](const Array& self) { return nb::repr(values(self)); })
      .def("__str__", [](const Array& self) { return nb::str(values(self)); })
      .def("__reduce__", [](const Array& self) {
        return nb::make_tuple(nb::module_::import_("kiln").attr("array"),
                              nb::make_tuple(values(self)));
      });
}

/// NumPy's default here would read the device an element at a time.
void bind_refusals(nb::class_<Array>& type) {
  const auto refuse = [](const Array& /*self*/, const nb::args&, const nb::kwargs&) {
    raise(PyExc_TypeError, "the values are on the device: call get() for a NumPy array");
  };
  type.def("__array__", refuse);
}

void bind_protocols(nb::class_<Array>& type) {
  type.def("__dlpack__", to_dlpack, nb::kw_only(), "stream"_a = nb::none(),
           "max_version"_a = nb::none(), "dl_device"_a = nb::none(), "copy"_a = nb::none())
      .def("__dlpack_device__", [](const Array& /*self*/) { return dlpack_device(); })
      .def_prop_ro("__cuda_array_interface__", cuda_array_interface);
}

}  // namespace

std::vector<Subscript> to_subscripts(nb::handle key) {
  if (!PyTuple_Check(key.ptr())) return {to_subscript(key)};
  std::vector<Subscript> subscripts;
  for (const nb::handle item : key) subscripts.push_back(to_subscript(item));
  return subscripts;
}

nb::object to_python(Array&& array) {
  if (array.is_on_host()) return to_numpy(std::move(array));
  nb::object result = nb::inst_alloc(array_type);
  new (nb::inst_ptr<Array>(result)) Array(std::move(array));
  nb::inst_mark_ready(result);
  return result;
}

nb::object download(const Array& array, nb::handle stream, std::optional<std::string_view> order,
                    nb::handle out) {
  const CallStream chosen(stream);
  if (out.is_none()) {
    if (!is_fortran_order(order, &array)) return to_numpy(array.download(chosen.get()));
    return to_numpy(array.transpose().download(chosen.get())).attr("T");
  }
  if (!is_numpy_array(out)) {
    raise(PyExc_TypeError, "out must be a NumPy array, not %s", class_name(out));
  }
  const HostView target(out);
  target.array().copy_from(array, chosen.get());
  target.write_back();
  return nb::borrow(out);
}

void bind_array(nb::module_& module) {
  nb::class_<MemoryPointer>(module, "MemoryPointer", "An address on the device.", nb::is_final())
      .def_prop_ro("ptr", [](const MemoryPointer& self) {
        return reinterpret_cast<std::uintptr_t>(self.array.data());
      });
  nb::class_<Flags>(module, "Flags", nb::is_final())
      .def_ro("c_contiguous", &Flags::c_contiguous)
      .def_ro("f_contiguous", &Flags::f_contiguous)
      .def_ro("writeable", &Flags::writeable);

  nb::class_<Array> type(module, "ndarray", "A strided array on the device.", nb::is_final(),
                         nb::pooled());
  array_type = reinterpret_cast<PyTypeObject*>(type.ptr());
  type.def(
      "__init__",
      [](Array* self, nb::handle shape, nb::handle dtype, const MemoryPointer* memory,
         nb::handle strides, std::optional<std::string_view> order) {
        new (self) Array(construct_array(shape, dtype, memory, strides, order));
      },
      "shape"_a, "dtype"_a = nb::none(), "memptr"_a = nb::none(), "strides"_a = nb::none(),
      "order"_a = "C");
  bind_layout(type);
  bind_views(type);
  bind_values(type);
  bind_refusals(type);
  bind_protocols(type);
}

}  // namespace kiln::python
