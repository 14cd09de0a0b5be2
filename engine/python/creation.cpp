// The functions that make arrays, and move them to and from the device.
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string_view.h>
#include <kiln/numpy.hpp>

#include "engine/python/array.hpp"
#include "engine/python/bindings.hpp"
#include "engine/python/convert.hpp"
#include "engine/python/foreign.hpp"
#include "engine/python/numpy.hpp"
#include "engine/python/session.hpp"

namespace kiln::python {
namespace {

using namespace nb::literals;
using Order = std::optional<std::string_view>;

Dims reversed(Dims dims) {
  std::ranges::reverse(dims);
  return dims;
}

template <Array (Engine::*allocate)(const Dims&, DType, const Stream*) const>
Array create(nb::handle shape, nb::handle dtype, Order order) {
  const bool fortran = is_fortran_order(order);
  const Dims extents = to_dims(shape);
  const Array array = (engine().*allocate)(fortran ? reversed(extents) : extents, to_dtype(dtype),
                                           CallStream().get());
  return fortran ? array.transpose() : array;
}

/// A new device array with the values of `source`, from the host or the device.
Array copy_to_device(const Array& source, Order order, const CallStream& stream) {
  const auto copy = [&](const Array& from) {
    return from.is_on_host() ? engine().upload(from, stream.get()) : from.copy(stream.get());
  };
  return is_fortran_order(order, &source) ? copy(source.transpose()).transpose() : copy(source);
}

bool has_order(const Array& array, Order order) {
  if (is_fortran_order(order, &array)) return is_f_contiguous(array);
  return array.is_contiguous() || (order != "C" && order != "c");
}

nb::object as_array(nb::handle value, nb::handle dtype, Order order, bool copy) {
  const CallStream stream;
  const auto from_host = [&](nb::handle values) {
    const nb::handle wanted = dtype.is_none() ? dtype : numpy_dtype(to_dtype(dtype));
    const HostView host(numpy().attr("asarray")(values, wanted));
    return to_python(copy_to_device(host.array(), order, stream));
  };

  const Array* const own = find_array(value);
  std::optional<ForeignArray> foreign;
  if (!own) foreign = import_array(value, stream, Tenure::open_ended);
  if (!own && !foreign) return from_host(value);

  const Array& source = own ? *own : foreign->array;
  if (!dtype.is_none() && to_dtype(dtype) != source.dtype()) {
    if (source.is_on_host()) return from_host(to_numpy(source.copy()));
    Array converted = np::astype(source, to_dtype(dtype), stream.get());
    if (foreign) hand_back(*foreign, stream);
    if (is_fortran_order(order, &source)) converted = copy_to_device(converted, "F", stream);
    return to_python(std::move(converted));
  }
  if (!copy && !source.is_on_host() && has_order(source, order)) {
    return own ? nb::borrow(value) : to_python(std::move(foreign->array));
  }
  Array result = copy_to_device(source, order, stream);
  if (foreign) hand_back(*foreign, stream);
  return to_python(std::move(result));
}

nb::object as_numpy(nb::handle value, nb::handle stream, Order order, nb::handle out) {
  if (const Array* array = find_array(value)) return download(*array, stream, order, out);
  if (const auto foreign = import_array(value, CallStream(stream), Tenure::one_call)) {
    return download(foreign->array, stream, order, out);
  }
  nb::object values = numpy().attr("asarray")(value, "order"_a = order);
  if (out.is_none()) return values;
  numpy().attr("copyto")(out, values);
  return nb::borrow(out);
}

Array from_dlpack(nb::handle value, std::optional<bool> copy) {
  const CallStream stream;
  const Array* const own = find_array(value);
  const ForeignArray source =
      own ? ForeignArray{*own, stream.handle()} : import_dlpack(value, stream, Tenure::open_ended);
  if (copy != true && !source.array.is_on_host()) return source.array;
  if (copy == false) raise(PyExc_BufferError, "a host array reaches the GPU only as a copy");
  Array result = copy_to_device(source.array, "K", stream);
  hand_back(source, stream);
  return result;
}

Array arange(nb::handle start, nb::handle stop, nb::handle step, nb::handle dtype) {
  const bool from_zero = stop.is_none();
  return np::arange(engine(), from_zero ? Scalar(0) : to_number(start),
                    to_number(from_zero ? start : stop), to_number(step),
                    dtype.is_none() ? std::nullopt : std::optional(to_dtype(dtype)),
                    CallStream().get());
}

/// The offsets of the lowest byte that a layout touches and of the one past its highest.
std::pair<double, double> reach(const Dims& shape, const Dims& strides, DType dtype) {
  if (element_count(shape) == 0) return {0, 0};
  std::pair<double, double> offsets(0, size_of(dtype));  // Reals, so that nothing can overflow.
  for (int axis = 0; axis < shape.size(); ++axis) {
    const double span = static_cast<double>(shape[axis] - 1) * static_cast<double>(strides[axis]);
    (span < 0 ? offsets.first : offsets.second) += span;
  }
  return offsets;
}

/// Views the memory of `base` with another layout or dtype.
Array reinterpret(const Array& base, const Dims& shape, const Dims& strides, DType dtype) {
  if (strides.size() != shape.size()) raise(PyExc_ValueError, "each axis needs one stride");
  const auto [low, high] = reach(shape, strides, dtype);
  const auto [base_low, base_high] = reach(base.shape(), base.strides(), base.dtype());
  if (low < base_low || high > base_high) {
    raise(PyExc_ValueError, "an array of shape %S does not fit in the memory at memptr",
          to_tuple(shape).ptr());
  }
  base.share_with(0);
  return engine().wrap(
      {base.data(), dtype, shape, strides, base.is_writable(), std::make_shared<Array>(base)});
}

}  // namespace

Array construct_array(nb::handle shape, nb::handle dtype, const MemoryPointer* memory,
                      nb::handle strides, Order order) {
  if (!memory) {
    if (!strides.is_none()) raise(PyExc_ValueError, "strides need a memptr");
    return create<&Engine::empty>(shape, dtype, order);
  }
  const Dims extents = to_dims(shape);
  const DType type = to_dtype(dtype);
  if (!strides.is_none()) return reinterpret(memory->array, extents, to_dims(strides), type);
  const Dims packed = is_fortran_order(order)
                          ? reversed(c_strides(reversed(extents), size_of(type)))
                          : c_strides(extents, size_of(type));
  return reinterpret(memory->array, extents, packed, type);
}

void bind_creation(nb::module_& module) {
  module
      .def("empty", create<&Engine::empty>, "shape"_a, "dtype"_a = nb::none(), "order"_a = "C",
           "A new, uninitialised device array.")
      .def("zeros", create<&Engine::zeros>, "shape"_a, "dtype"_a = nb::none(), "order"_a = "C",
           "A new device array of zeros.")
      .def("arange", arange, "start"_a, "stop"_a = nb::none(), "step"_a = 1, "dtype"_a = nb::none(),
           "Evenly spaced values, computed on the device.")
      .def("as_array", as_array, "value"_a.none(), "dtype"_a.none(), "order"_a.none(), "copy"_a)
      .def("asnumpy", as_numpy, "a"_a, "stream"_a = nb::none(), "order"_a = "C",
           "out"_a = nb::none(), "The values of any array as a NumPy array.")
      .def("from_dlpack", from_dlpack, "x"_a, nb::kw_only(), "copy"_a = nb::none(),
           "Views another library's array, or a DLPack capsule, as a device array.");
}

}  // namespace kiln::python
