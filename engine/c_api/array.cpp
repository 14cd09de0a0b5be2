#include "engine/c_api/boundary.hpp"
#include "engine/dlpack.hpp"

using namespace kiln;
using namespace kiln::c_api;

namespace {

using dlpack::DeviceType;
using dlpack::VersionedTensor;

ExternalMemory describe(void* data, const char* dtype, int rank, const int64_t* shape,
                        const int64_t* strides) {
  ExternalMemory memory{data, to_dtype(dtype), to_dims(rank, shape)};
  if (strides != nullptr) memory.strides = to_dims(rank, strides);
  return memory;
}

ExternalMemory describe(const VersionedTensor& managed) {
  if (managed.version.major != dlpack::version.major) {
    fail(ErrorKind::value, "Kiln cannot read DLPack {}", managed.version.major);
  }
  const dlpack::Tensor& tensor = managed.tensor;
  to_dims(tensor.rank, tensor.shape);
  ExternalMemory memory;
  dlpack::describe(tensor, memory);
  memory.writable = (managed.flags & VersionedTensor::read_only) == 0;
  return memory;
}

/// Host memory is the CPU device's own, as its exported arrays are.
bool is_on_device(dlpack::Device place, const DeviceInfo& device) {
  if (place.type == DeviceType::cpu || place.type == DeviceType::cuda_host) return !device.is_gpu;
  const bool is_reachable = place.type == DeviceType::cuda_managed ||
                            (place.type == DeviceType::cuda && place.id == device.ordinal);
  if (device.is_gpu && is_reachable) return true;
  fail(ErrorKind::value, "the tensor is on device {} of DLPack type {}, but the engine runs on {}",
       place.id, static_cast<int>(place.type), device.name);
}

/// Gives a tensor back to its producer, once it has been taken for good.
struct TensorOwner {
  VersionedTensor* tensor = nullptr;

  ~TensorOwner() {
    if (tensor != nullptr && tensor->deleter != nullptr) tensor->deleter(tensor);
  }
};

}  // namespace

kiln_status kiln_array_empty(const kiln_engine* engine, const char* dtype, int rank,
                             const int64_t* shape, const kiln_stream* stream, kiln_array** array) {
  return create(array, [&] {
    return get(engine).empty(to_dims(rank, shape), to_dtype(dtype), or_default(stream));
  });
}

kiln_status kiln_array_on_host(void* data, const char* dtype, int rank, const int64_t* shape,
                               const int64_t* strides, kiln_array** array) {
  return create(array, [&] { return Array::on_host(describe(data, dtype, rank, shape, strides)); });
}

kiln_status kiln_array_on_device(const kiln_engine* engine, void* data, const char* dtype, int rank,
                                 const int64_t* shape, const int64_t* strides,
                                 const kiln_stream* stream, kiln_array** array) {
  return create(array, [&] {
    return get(engine).wrap(describe(data, dtype, rank, shape, strides), or_default(stream));
  });
}

kiln_status kiln_array_from_dlpack(const kiln_engine* engine, DLManagedTensorVersioned* tensor,
                                   const kiln_stream* stream, kiln_array** array) {
  return create(array, [&] {
    auto* const managed = reinterpret_cast<VersionedTensor*>(given(tensor, "the tensor"));
    ExternalMemory memory = describe(*managed);
    const auto owner = std::make_shared<TensorOwner>();
    memory.owner = owner;
    Array view = is_on_device(managed->tensor.device, get(engine).device())
                     ? get(engine).wrap(memory, or_default(stream))
                     : Array::on_host(memory);
    owner->tensor = managed;
    return view;
  });
}

kiln_status kiln_array_to_dlpack(const kiln_array* array, const kiln_stream* stream,
                                 DLManagedTensorVersioned** tensor) {
  return guard([&] {
    given(tensor, "the place for the result");
    const Array& lent = get(array);
    if (std::ranges::any_of(lent.strides(),
                            [&](int64_t stride) { return stride % size_of(lent.dtype()) != 0; })) {
      fail(ErrorKind::layout, "DLPack cannot describe strides that are not whole elements");
    }
    const std::optional<int> gpu = lent.gpu();
    const dlpack::Device place{gpu ? DeviceType::cuda : DeviceType::cpu, gpu.value_or(0)};
    lent.share_with(stream != nullptr ? stream->value.handle() : 0);
    const VersionedTensor header{.version = dlpack::version,
                                 .flags = lent.is_writable() ? 0 : VersionedTensor::read_only};
    *tensor = reinterpret_cast<DLManagedTensorVersioned*>(dlpack::lend(lent, place, header));
  });
}

void kiln_array_release(kiln_array* array) { delete array; }

kiln_status kiln_array_copy(const kiln_array* to, const kiln_array* from,
                            const kiln_stream* stream) {
  return guard([&] { get(to).copy_from(get(from), or_default(stream)); });
}

kiln_status kiln_array_read(const kiln_array* array, void* values, size_t size) {
  return guard([&] {
    const Array& source = get(array);
    if (size != static_cast<size_t>(source.bytes())) {
      fail(ErrorKind::value, "a {} array of shape {} has {} bytes, not {}", name_of(source.dtype()),
           to_string(source.shape()), source.bytes(), size);
    }
    Array::on_host({values, source.dtype(), source.shape()}).copy_from(source);
  });
}

void* kiln_array_data(const kiln_array* array) { return array ? array->value.data() : nullptr; }

const char* kiln_array_dtype(const kiln_array* array) {
  // NOLINTNEXTLINE(bugprone-suspicious-stringview-data-usage): the names are literals.
  return array ? name_of(array->value.dtype()).data() : nullptr;
}

int kiln_array_rank(const kiln_array* array) { return array ? array->value.rank() : 0; }

const int64_t* kiln_array_shape(const kiln_array* array) {
  return array ? array->value.shape().begin() : nullptr;
}

const int64_t* kiln_array_strides(const kiln_array* array) {
  return array ? array->value.strides().begin() : nullptr;
}
