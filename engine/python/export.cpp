#include "engine/python/export.hpp"

#include "engine/dlpack.hpp"
#include "engine/python/convert.hpp"
#include "engine/python/numpy.hpp"
#include "engine/python/session.hpp"
#include "engine/python/streams.hpp"

namespace kiln::python {
namespace {

constexpr dlpack::Device host{dlpack::DeviceType::cpu, 0};

dlpack::Device own_device() {
  return device().is_gpu ? dlpack::Device{dlpack::DeviceType::cuda, device().ordinal} : host;
}

nb::tuple as_pair(dlpack::Device place) {
  return nb::make_tuple(static_cast<int>(place.type), place.id);
}

template <typename Managed>
void delete_unless_consumed(PyObject* capsule) {
  if (!PyCapsule_IsValid(capsule, Managed::capsule_name)) return;
  auto* managed = static_cast<Managed*>(PyCapsule_GetPointer(capsule, Managed::capsule_name));
  managed->deleter(managed);
}

/// The tensor holds no Python object, so a consumer may delete it without the GIL.
template <typename Managed>
nb::object make_capsule(const Array& array, Managed header) {
  Managed* const managed = dlpack::lend(array, array.is_on_host() ? host : own_device(), header);
  PyObject* const capsule =
      PyCapsule_New(managed, Managed::capsule_name, delete_unless_consumed<Managed>);
  if (!capsule) managed->deleter(managed);
  return checked(capsule);
}

/// Orders the consumer's stream after Kiln's work on the array.
void share(const Array& array, nb::handle stream) {
  const std::int64_t handle = stream.is_none() ? 0 : to_integer(stream);
  if (handle < -1) raise(PyExc_ValueError, "%R is not a stream", stream.ptr());
  if (handle != -1) array.share_with(device().is_gpu ? from_protocol_stream(handle) : 0);
}

}  // namespace

nb::tuple dlpack_device() { return as_pair(own_device()); }

nb::object to_dlpack(const Array& array, nb::handle stream, nb::handle max_version,
                     nb::handle dl_device, std::optional<bool> copy) {
  const bool moves = !dl_device.is_none() && !nb::tuple(dl_device).equal(dlpack_device());
  if (moves && (copy == false || !nb::tuple(dl_device).equal(as_pair(host)))) {
    raise(PyExc_BufferError, "an array can leave its device only as a copy on the host");
  }
  const bool copies = moves || copy == true;
  Array given = array;
  if (copies) {
    const CallStream current;
    given = moves ? array.download(current.get()) : array.copy(current.get());
  }
  if (!moves) share(given, stream);

  using dlpack::VersionedTensor;
  if (!max_version.is_none() && to_integer(max_version[0]) >= dlpack::version.major) {
    const std::uint64_t flags = (given.is_writable() ? 0 : VersionedTensor::read_only) |
                                (copies ? VersionedTensor::copied : 0);
    return make_capsule(given, VersionedTensor{.version = dlpack::version, .flags = flags});
  }
  if (!given.is_writable()) {
    raise(PyExc_BufferError,
          "the array is read-only, which this consumer's version of DLPack cannot say: use copy()");
  }
  return make_capsule(given, dlpack::LegacyTensor{});
}

nb::dict cuda_array_interface(const Array& array) {
  if (!device().is_gpu) {
    raise(PyExc_AttributeError, "an array on the CPU device has no __cuda_array_interface__");
  }
  // The stream named here must live as long as the array, as only the default one surely does.
  array.share_with(0);
  const nb::handle dtype = numpy_dtype(array.dtype());
  const auto address = reinterpret_cast<std::uintptr_t>(array.size() > 0 ? array.data() : nullptr);

  nb::dict interface;
  interface["version"] = 3;
  interface["shape"] = to_tuple(array.shape());
  interface["strides"] = array.is_contiguous() ? nb::none() : to_tuple(array.strides());
  interface["typestr"] = dtype.attr("str");
  interface["data"] = nb::make_tuple(address, !array.is_writable());
  interface["stream"] = to_protocol_stream(0);
  return interface;
}

}  // namespace kiln::python
