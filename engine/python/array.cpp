#include "engine/python/array.hpp"

#include <nanobind/stl/optional.h>
#include <nanobind/stl/string_view.h>

#include "engine/python/bindings.hpp"
#include "engine/python/convert.hpp"
#include "engine/python/export.hpp"
#include "engine/python/indexing.hpp"
#include "engine/python/numpy.hpp"
#include "engine/python/operands.hpp"
#include "engine/python/session.hpp"

namespace kiln::python {
namespace {

using namespace nb::literals;

struct Flags {
  bool c_contiguous;
  bool f_contiguous;
  bool writeable;
};

void fill(const Array& array, nb::handle value) {
  array.fill(to_number(value), CallStream().get());
}

void copy_into(const Array& target, nb::handle source, nb::handle given_stream) {
  const CallStream stream(given_stream);
  Operands<Argument> operands(1, stream);
  target.copy_from(operands.add_array(source), stream.get());
  operands.finish();
}

/// Takes `f(2, 3)` and `f((2, 3))` alike.
Dims spread_dims(const nb::args& args) { return to_dims(args.size() == 1 ? args[0] : args); }

Array transpose(const Array& array, const nb::args& axes) {
  const bool reverses = axes.empty() || (axes.size() == 1 && axes[0].is_none());
  return reverses ? array.transpose() : array.transpose(spread_dims(axes));
}

/// A view of the real (0) or imaginary (1) parts of complex numbers.
Array complex_part(const Array& array, std::int64_t which) {
  const DType real = *find_dtype(DTypeKind::real, size_of(array.dtype()) / 2);
  return array.index({Ellipsis{}, NewAxis{}}).view(real).index({Ellipsis{}, which});
}

Array real_part(const Array& array) {
  return kind_of(array.dtype()) == DTypeKind::complex ? complex_part(array, 0) : array;
}

Array imaginary_part(const Array& array) {
  if (kind_of(array.dtype()) == DTypeKind::complex) return complex_part(array, 1);
  return engine().zeros(array.shape(), array.dtype(), CallStream().get());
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
      .def_prop_ro("real", real_part)
      .def_prop_ro("imag", imaginary_part)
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
      .def("item", item)
      .def("tolist", [](const Array& self) { return values(self).attr("tolist")(); })
      .def("__bool__", [](const Array& self) { return is_true(item(self)); })
      .def("__int__", [](const Array& self) { return nb::int_(item(self)); })
      .def("__float__", [](const Array& self) { return nb::float_(item(self)); })
      .def("__complex__", [](const Array& self) { return nb::handle(&PyComplex_Type)(item(self)); })
      .def("__index__", to_position)
      .def("__format__", [](const Array& self,
                            const nb::str& spec) { return values(self).attr("__format__")(spec); })
      .def("__repr__", [](const Array& self) { return nb::repr(values(self)); })
      .def("__str__", [](const Array& self) { return nb::str(values(self)); })
      .def("__reduce__", [](const Array& self) {
        return nb::make_tuple(nb::module_::import_("kiln").attr("array"),
                              nb::make_tuple(values(self)));
      });
}

void bind_protocols(nb::class_<Array>& type) {
  type.def("__dlpack__", to_dlpack, nb::kw_only(), "stream"_a = nb::none(),
           "max_version"_a = nb::none(), "dl_device"_a = nb::none(), "copy"_a = nb::none())
      .def("__dlpack_device__", [](const Array& /*self*/) { return dlpack_device(); })
      .def_prop_ro("__cuda_array_interface__", cuda_array_interface)
      // NumPy's default would read the device an element at a time.
      .def("__array__", [](const Array& /*self*/, const nb::args&, const nb::kwargs&) {
        raise(PyExc_TypeError, "the values are on the device: call get() for a NumPy array");
      });
}

}  // namespace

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
  bind_indexing(type);
  bind_values(type);
  bind_protocols(type);
}

}  // namespace kiln::python
