#include "engine/python/foreign.hpp"

#include <string_view>
#include <unordered_map>

#include "engine/dlpack.hpp"
#include "engine/python/convert.hpp"
#include "engine/python/numpy.hpp"
#include "engine/python/session.hpp"

namespace kiln::python {
namespace {

using namespace nb::literals;
using dlpack::DeviceType;

/// What the protocols leave unsaid about a type of array.
struct Library {
  const dlpack::ExchangeApi* exchange = nullptr;
  nb::handle get_current_stream;  ///< CuPy's function of that name.
  bool has_dlpack = false;        ///< If not, an instance may still have it.
  bool is_torch = false;
  bool is_immutable = false;  ///< JAX's capsules carry no read-only flag.
};

Library inspect(nb::handle type) {
  Library library;
  for (const nb::handle base : type.attr("__mro__")) {
    const nb::str module(base.attr("__module__"));
    const std::string_view path = module.c_str();
    const std::string_view package = path.substr(0, path.find('.'));
    library.is_torch |= package == "torch";
    library.is_immutable |= package == "jax" || package == "jaxlib";
    if (package == "cupy" && !library.get_current_stream) {
      library.get_current_stream =
          nb::getattr(nb::module_::import_("cupy.cuda"), "get_current_stream").release();
    }
  }
  library.has_dlpack =
      nb::hasattr(type, "__dlpack__") && PyCallable_Check(type.attr("__dlpack__").ptr());
  const nb::object capsule = nb::getattr(type, "__dlpack_c_exchange_api__", nb::none());
  if (PyCapsule_IsValid(capsule.ptr(), dlpack::ExchangeApi::capsule_name)) {
    const auto* api = static_cast<const dlpack::ExchangeApi*>(
        PyCapsule_GetPointer(capsule.ptr(), dlpack::ExchangeApi::capsule_name));
    if (api->version.major == dlpack::version.major) library.exchange = api;
  }
  return library;
}

const Library& library_of(nb::handle object) {
  static auto* const known = new std::unordered_map<PyObject*, Library>;
  const nb::handle type = object.type();
  if (const auto found = known->find(type.ptr()); found != known->end()) return found->second;
  const Library library = inspect(type);
  return known->emplace(type.inc_ref().ptr(), library).first->second;
}

bool is_gpu_memory(DeviceType type) {
  return type == DeviceType::cuda || type == DeviceType::cuda_managed;
}

void check_reachable(dlpack::Device place) {
  if (place.type == DeviceType::cpu || place.type == DeviceType::cuda_host) return;
  if (!is_gpu_memory(place.type)) {
    raise(PyExc_BufferError, "Kiln cannot use memory of DLPack device type %d",
          static_cast<int>(place.type));
  }
  if (!device().is_gpu) {
    raise(PyExc_ValueError, "the array is on a GPU, but Kiln runs on the CPU device");
  }
  if (place.type == DeviceType::cuda && place.id != device().ordinal) {
    raise(PyExc_ValueError, "the array is on GPU %d, but Kiln runs on GPU %d (see KILN_DEVICE)",
          place.id, device().ordinal);
  }
}

/// Memory as its library described it. Until it is viewed, this answers for the loan.
class Offer {
 public:
  explicit Offer(Loan loan) : loan_(loan) {}
  Offer(const Offer&) = delete;
  Offer& operator=(const Offer&) = delete;
  ~Offer() {
    if (loan_) hold(*loan_).reset();
  }

  /// With `library_stream` known, orders `stream` after it; otherwise the library has done so.
  ForeignArray view(const CallStream& stream, Tenure tenure) {
    if (!memory.data && element_count(memory.shape) > 0) {
      raise(PyExc_BufferError, "the array has no memory of its own");
    }
    loan_->waits_for_default_stream =
        is_on_gpu && tenure == Tenure::open_ended && library_stream != 0U;
    memory.owner = hold(*std::exchange(loan_, std::nullopt));
    if (!is_on_gpu && device().is_gpu) return {Array::on_host(std::move(memory)), std::nullopt};
    if (library_stream && library_stream != stream.handle()) {
      (*stream).wait(engine().borrow_stream(*library_stream));
    }
    return {engine().wrap(std::move(memory), stream.get()), library_stream};
  }

  ExternalMemory memory;
  bool is_on_gpu = false;
  std::optional<std::uintptr_t> library_stream;

 private:
  std::optional<Loan> loan_;
};

void describe(const dlpack::Tensor& tensor, Offer& offer) {
  check_reachable(tensor.device);
  dlpack::describe(tensor, offer.memory);
  offer.is_on_gpu = is_gpu_memory(tensor.device.type);
}

void describe(const dlpack::LegacyTensor& managed, Offer& offer) {
  describe(managed.tensor, offer);
}

void describe(const dlpack::VersionedTensor& managed, Offer& offer) {
  if (managed.version.major != dlpack::version.major) {
    raise(PyExc_BufferError, "Kiln cannot read DLPack %u", managed.version.major);
  }
  describe(managed.tensor, offer);
  if (managed.flags & dlpack::VersionedTensor::read_only) offer.memory.writable = false;
}

template <typename Managed>
Loan loan_of_tensor(Managed* managed) {
  return {managed, [](void* resource) {
            auto* const tensor = static_cast<Managed*>(resource);
            if (tensor->deleter) tensor->deleter(tensor);
          }};
}

/// PyTorch's C functions export a tensor's memory even when that is not all there is to it.
void check_plain_tensor(nb::handle tensor, DType dtype) {
  static const nb::handle requires_grad = intern("requires_grad");
  static const nb::handle is_conj = intern("is_conj");
  static const nb::handle is_neg = intern("is_neg");
  if (is_true(tensor.attr(requires_grad))) {
    raise(PyExc_BufferError, "the tensor requires a gradient, which Kiln would lose: use detach()");
  }
  if (kind_of(dtype) == DTypeKind::complex && is_true(tensor.attr(is_conj)())) {
    raise(PyExc_BufferError, "the tensor is a lazily conjugated view: use resolve_conj()");
  }
  if (is_true(tensor.attr(is_neg)())) {
    raise(PyExc_BufferError, "the tensor is a lazily negated view: use resolve_neg()");
  }
}

ForeignArray import_by_exchange(nb::handle object, const Library& library, const CallStream& stream,
                                Tenure tenure) {
  dlpack::VersionedTensor* managed = nullptr;
  if (library.exchange->tensor_from_object(object.ptr(), &managed) != 0) throw nb::python_error();
  Offer offer(loan_of_tensor(managed));
  describe(*managed, offer);
  if (library.is_torch) check_plain_tensor(object, offer.memory.dtype);
  if (library.is_immutable) offer.memory.writable = false;
  if (offer.is_on_gpu) {
    const dlpack::Device place = managed->tensor.device;
    void* current = nullptr;
    if (library.exchange->current_stream(place.type, place.id, &current) != 0) {
      throw nb::python_error();
    }
    offer.library_stream = from_protocol_stream(reinterpret_cast<std::uintptr_t>(current));
  }
  return offer.view(stream, tenure);
}

/// Calls `__dlpack__`, of either version.
nb::object request_capsule(nb::handle object, nb::handle name, nb::handle stream) {
  static const nb::handle keywords =
      nb::make_tuple(intern("stream"), intern("max_version")).release();
  static const nb::handle max_version =
      nb::make_tuple(dlpack::version.major, dlpack::version.minor).release();
  PyObject* const values[] = {object.ptr(), stream.ptr(), max_version.ptr()};
  PyObject* const capsule = PyObject_VectorcallMethod(name.ptr(), values, 1, keywords.ptr());
  if (capsule || !PyErr_ExceptionMatches(PyExc_TypeError)) return checked(capsule);
  PyErr_Clear();
  return object.attr(name)("stream"_a = stream);
}

ForeignArray import_capsule(nb::handle capsule, bool writable,
                            std::optional<std::uintptr_t> library_stream, const CallStream& stream,
                            Tenure tenure) {
  const auto consume = [&]<typename Managed>(std::type_identity<Managed>) {
    auto* managed =
        static_cast<Managed*>(PyCapsule_GetPointer(capsule.ptr(), Managed::capsule_name));
    PyCapsule_SetName(capsule.ptr(), Managed::used_capsule_name);
    Offer offer(loan_of_tensor(managed));
    offer.library_stream = library_stream;
    describe(*managed, offer);
    if (!writable) offer.memory.writable = false;
    return offer.view(stream, tenure);
  };
  if (PyCapsule_IsValid(capsule.ptr(), dlpack::VersionedTensor::capsule_name)) {
    return consume(std::type_identity<dlpack::VersionedTensor>());
  }
  if (PyCapsule_IsValid(capsule.ptr(), dlpack::LegacyTensor::capsule_name)) {
    return consume(std::type_identity<dlpack::LegacyTensor>());
  }
  raise(PyExc_ValueError, "%R is not a DLPack capsule, or was used already", capsule.ptr());
}

std::optional<ForeignArray> try_dlpack(nb::handle object, const CallStream& stream, Tenure tenure) {
  static const nb::handle dlpack_name = intern("__dlpack__");
  static const nb::handle device_name = intern("__dlpack_device__");
  static const nb::handle ptr_name = intern("ptr");
  const Library& library = library_of(object);
  if (library.exchange) return import_by_exchange(object, library, stream, tenure);
  if (!library.has_dlpack && !find_attribute(object, dlpack_name)) return std::nullopt;

  nb::object consumer_stream = nb::none();
  std::optional<std::uintptr_t> library_stream;
  if (library.get_current_stream) {
    if (!stream.of_cupy) {
      const nb::object current = library.get_current_stream(device().ordinal);
      stream.of_cupy = from_protocol_stream(to_address(current.attr(ptr_name)));
    }
    library_stream = stream.of_cupy;
    consumer_stream = nb::int_(-1);  // Asks for no ordering: Offer::view does it more cheaply.
  } else {
    const nb::object pair = object.attr(device_name)();
    const dlpack::Device place{static_cast<DeviceType>(to_integer(pair[0])),
                               static_cast<std::int32_t>(to_integer(pair[1]))};
    check_reachable(place);
    if (is_gpu_memory(place.type)) consumer_stream = nb::int_(to_protocol_stream(stream.handle()));
  }
  return import_capsule(request_capsule(object, dlpack_name, consumer_stream),
                        !library.is_immutable, library_stream, stream, tenure);
}

std::optional<ForeignArray> try_cuda_array_interface(nb::handle object, const CallStream& stream,
                                                     Tenure tenure) {
  static const nb::handle name = intern("__cuda_array_interface__");
  const nb::object interface = find_attribute(object, name);
  if (!interface) return std::nullopt;
  const nb::object get = interface.attr("get");
  const nb::object dtype = numpy().attr("dtype")(interface["typestr"]);
  if (!get("mask").is_none() || !is_true(dtype.attr("isnative"))) {
    raise(PyExc_TypeError, "Kiln cannot use a device array that is masked or byte-swapped");
  }
  check_reachable({DeviceType::cuda, device().ordinal});

  Offer offer(loan_of(object));
  offer.is_on_gpu = true;
  offer.memory.data = reinterpret_cast<void*>(to_address(interface["data"][0]));
  offer.memory.writable = !is_true(interface["data"][1]);
  offer.memory.dtype = to_dtype(dtype);
  offer.memory.shape = to_dims(interface["shape"]);
  if (const nb::object strides = get("strides"); !strides.is_none()) {
    offer.memory.strides = to_dims(strides);
  }
  // Before version 3 nothing is said of streams, and such libraries work on the default one.
  if (const nb::object handle = get("stream", 1); !handle.is_none()) {
    offer.library_stream = from_protocol_stream(to_address(handle));
  }
  return offer.view(stream, tenure);
}

}  // namespace

std::optional<ForeignArray> import_array(nb::handle object, const CallStream& stream,
                                         Tenure tenure) {
  if (is_from_numpy(object)) return std::nullopt;
  if (auto foreign = try_dlpack(object, stream, tenure)) return foreign;
  return try_cuda_array_interface(object, stream, tenure);
}

ForeignArray import_dlpack(nb::handle object, const CallStream& stream, Tenure tenure) {
  if (PyCapsule_CheckExact(object.ptr())) {
    return import_capsule(object, /*writable=*/true, std::nullopt, stream, tenure);
  }
  if (auto foreign = try_dlpack(object, stream, tenure)) return std::move(*foreign);
  raise(PyExc_TypeError, "%s does not support DLPack", class_name(object));
}

void hand_back(const ForeignArray& foreign, const CallStream& stream) {
  if (foreign.library_stream == stream.handle() || foreign.array.is_on_host()) return;
  if (foreign.library_stream) {
    engine().borrow_stream(*foreign.library_stream).wait(*stream);
  } else {
    (*stream).synchronize();
  }
}

}  // namespace kiln::python
