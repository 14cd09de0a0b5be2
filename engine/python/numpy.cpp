#include "engine/python/numpy.hpp"

#include <array>

#include "engine/python/bindings.hpp"
#include "engine/python/convert.hpp"
#include "engine/python/session.hpp"

namespace kiln::python {
namespace {

struct Numpy {
  nb::object module = nb::module_::import_("numpy");
  nb::object ndarray = module.attr("ndarray");
  nb::object generic = module.attr("generic");
  nb::object dtype = module.attr("dtype");
  std::array<nb::object, all_dtypes.size()> dtypes;  ///< Each is filled in on first use.
};

Numpy& names() {
  // Not a guarded static: an import may release the GIL to a thread that comes here too.
  static Numpy* instance = nullptr;
  if (!instance) instance = new Numpy;
  return *instance;
}

bool is_instance(nb::handle value, nb::handle type) {
  return PyObject_TypeCheck(value.ptr(), reinterpret_cast<PyTypeObject*>(type.ptr()));
}

nb::object dtype_attribute(nb::handle value) {
  static const nb::handle name = intern("dtype");
  return value.attr(name);
}

/// Finds NumPy's own object for a native dtype, which is what nearly every array has.
std::optional<DType> find_by_identity(nb::handle dtype) {
  const Numpy& known = names();
  for (std::size_t index = 0; index < known.dtypes.size(); ++index) {
    if (dtype.is(known.dtypes[index])) return all_dtypes[index].dtype;
  }
  return std::nullopt;
}

/// Ignores the byte order.
std::optional<DType> find_numpy_dtype(nb::handle dtype) {
  if (const auto found = find_by_identity(dtype)) return found;
  const auto found = find_dtype(nb::str(dtype.attr("name")).c_str());
  if (found) numpy_dtype(*found);
  return found;
}

/// Where an object's elements are, which stays true while the object lives.
class Buffer {
 public:
  // Asking for no format makes this work for bfloat16, which the protocol cannot spell.
  explicit Buffer(nb::handle object) {
    if (PyObject_GetBuffer(object.ptr(), &view_, PyBUF_STRIDES) != 0) throw nb::python_error();
  }
  Buffer(const Buffer&) = delete;
  Buffer& operator=(const Buffer&) = delete;
  ~Buffer() { PyBuffer_Release(&view_); }

  const Py_buffer* operator->() const { return &view_; }

 private:
  Py_buffer view_{};
};

ExternalMemory memory_of(nb::handle array, DType dtype) {
  const Buffer buffer(array);
  const auto rank = static_cast<std::size_t>(buffer->ndim);
  return {.data = buffer->buf,
          .dtype = dtype,
          .shape = Dims({buffer->shape, rank}),
          .strides = Dims({buffer->strides, rank}),
          .writable = buffer->readonly == 0,
          .owner = hold(loan_of(array))};
}

bool is_aligned(const ExternalMemory& memory) {
  auto offsets = reinterpret_cast<std::uintptr_t>(memory.data);
  for (const std::int64_t stride : *memory.strides) offsets |= stride;
  return offsets % size_of(memory.dtype) == 0;
}

/// Lends a host array's bytes to NumPy.
struct HostBuffer {
  Array array;

  static int get(PyObject* self, Py_buffer* view, int flags) {
    const Array& array = nb::inst_ptr<HostBuffer>(self)->array;
    return PyBuffer_FillInfo(view, self, array.data(), array.bytes(), /*readonly=*/0, flags);
  }
};

}  // namespace

nb::handle numpy() { return names().module; }

bool is_numpy_array(nb::handle value) { return is_instance(value, names().ndarray); }

bool is_from_numpy(nb::handle value) {
  return is_numpy_array(value) || is_instance(value, names().generic);
}

DType to_dtype(nb::handle spec) {
  if (PyUnicode_Check(spec.ptr()) && spec.equal(nb::str("bfloat16"))) return DType::bfloat16;
  if (const auto found = find_by_identity(spec)) return *found;
  const nb::object dtype = names().dtype(spec);
  if (const auto found = find_numpy_dtype(dtype)) return *found;
  raise(PyExc_TypeError, "Kiln has no arrays of dtype %S", dtype.ptr());
}

nb::handle numpy_dtype(DType dtype) {
  nb::object& known = names().dtypes[static_cast<std::size_t>(dtype)];
  if (!known) {
    if (dtype == DType::bfloat16) nb::module_::import_("ml_dtypes");
    known = names().dtype(nb::str(name_of(dtype).data(), name_of(dtype).size()));
  }
  return known;
}

std::optional<Scalar> from_numpy_scalar(nb::handle value) {
  if (!is_instance(value, names().generic)) return std::nullopt;
  const auto dtype = find_numpy_dtype(dtype_attribute(value));
  if (!dtype) return std::nullopt;
  return Scalar::load(*dtype, Buffer(value)->buf);
}

std::optional<std::span<const std::byte>> record_bytes(nb::handle value) {
  if (!is_from_numpy(value)) return std::nullopt;
  const nb::object dtype = dtype_attribute(value);
  if (dtype.attr("names").is_none()) return std::nullopt;
  if (to_integer(value.attr("size")) != 1 || !is_true(dtype.attr("isnative")) ||
      is_true(dtype.attr("hasobject"))) {
    raise(PyExc_TypeError, "a struct must be one record of numbers in native byte order, not %R",
          value.ptr());
  }
  const Buffer buffer(value);
  return std::span(static_cast<const std::byte*>(buffer->buf), buffer->len);
}

HostView::HostView(nb::handle source) : source_(nb::borrow(source)) {
  const nb::object source_dtype = dtype_attribute(source);
  const DType dtype = to_dtype(source_dtype);
  const bool is_native = find_by_identity(source_dtype) || is_true(source_dtype.attr("isnative"));
  ExternalMemory memory = memory_of(source, dtype);
  if (!is_native || !is_aligned(memory)) {
    const bool writable = memory.writable;
    converted_ = numpy().attr("array")(source, numpy_dtype(dtype));
    memory = memory_of(converted_, dtype);
    memory.writable = writable;
  }
  array_ = Array::on_host(std::move(memory));
}

void HostView::write_back() const {
  if (converted_ && array_.is_writable()) numpy().attr("copyto")(source_, converted_);
}

nb::object to_numpy(Array host) {
  const nb::object shape = to_tuple(host.shape());
  const nb::handle dtype = numpy_dtype(host.dtype());
  return names().ndarray(shape, dtype, HostBuffer{std::move(host)});
}

void bind_host_buffer(nb::module_& module) {
  static const PyType_Slot slots[] = {{Py_bf_getbuffer, reinterpret_cast<void*>(HostBuffer::get)},
                                      {0, nullptr}};
  const nb::class_<HostBuffer> type(module, "_HostBuffer", nb::type_slots(slots), nb::is_final());
}

}  // namespace kiln::python
