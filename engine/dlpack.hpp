// The binary layout of DLPack 1.x, which distributions' copies of dlpack.h are too old to declare,
// and its conversions, which the C ABI and the Python module share.
#pragma once

#include <kiln/array.hpp>
#include <kiln/error.hpp>

#include <cstdint>
#include <string>

namespace kiln::dlpack {

struct Version {
  std::uint32_t major;
  std::uint32_t minor;
};

inline constexpr Version version{1, 0};

// NOLINTNEXTLINE(performance-enum-size): the layout is fixed.
enum class DeviceType : std::int32_t { cpu = 1, cuda = 2, cuda_host = 3, cuda_managed = 13 };

struct Device {
  DeviceType type;
  std::int32_t id;
};

enum class TypeCode : std::uint8_t {
  signed_integer = 0,
  unsigned_integer = 1,
  real = 2,
  bfloat = 4,
  complex = 5,
  boolean = 6,
};

struct DataType {
  TypeCode code;
  std::uint8_t bits;
  std::uint16_t lanes;

  friend bool operator==(DataType, DataType) = default;
};

constexpr DataType data_type(DType dtype) {
  const auto code = [&] {
    switch (kind_of(dtype)) {
      case DTypeKind::boolean: return TypeCode::boolean;
      case DTypeKind::signed_integer: return TypeCode::signed_integer;
      case DTypeKind::unsigned_integer: return TypeCode::unsigned_integer;
      case DTypeKind::complex: return TypeCode::complex;
      case DTypeKind::real: break;
    }
    return dtype == DType::bfloat16 ? TypeCode::bfloat : TypeCode::real;
  }();
  return {code, static_cast<std::uint8_t>(8 * size_of(dtype)), 1};
}

struct Tensor {
  void* data;
  Device device;
  std::int32_t rank;
  DataType dtype;
  std::int64_t* shape;
  std::int64_t* strides;  ///< In elements; null for C order.
  std::uint64_t byte_offset;
};

/// The form before 1.0, which cannot say that memory is read-only.
struct LegacyTensor {
  static constexpr const char* capsule_name = "dltensor";
  static constexpr const char* used_capsule_name = "used_dltensor";

  Tensor tensor;
  void* context;
  void (*deleter)(LegacyTensor*);
};

struct VersionedTensor {
  static constexpr const char* capsule_name = "dltensor_versioned";
  static constexpr const char* used_capsule_name = "used_dltensor_versioned";
  static constexpr std::uint64_t read_only = 1;
  static constexpr std::uint64_t copied = 2;

  Version version;
  void* context;
  void (*deleter)(VersionedTensor*);
  std::uint64_t flags;
  Tensor tensor;
};

inline DType dtype_for(DataType type) {
  static constexpr auto types = [] {
    std::array<DataType, all_dtypes.size()> each{};
    std::ranges::transform(all_dtypes, each.begin(), data_type, &DTypeInfo::dtype);
    return each;
  }();
  const auto* const found = std::ranges::find(types, type);
  if (found != types.end()) return all_dtypes[found - types.begin()].dtype;
  throw Error(ErrorKind::type, "Kiln has no arrays of DLPack type code " +
                                   std::to_string(static_cast<int>(type.code)) + " with " +
                                   std::to_string(type.bits) + " bits and " +
                                   std::to_string(type.lanes) + " lanes");
}

/// Fills in a new `memory`, which is too large to copy on each call.
inline void describe(const Tensor& tensor, ExternalMemory& memory) {
  const auto rank = static_cast<std::size_t>(tensor.rank);
  memory.data = static_cast<std::byte*>(tensor.data) + tensor.byte_offset;
  memory.dtype = dtype_for(tensor.dtype);
  memory.shape = Dims({tensor.shape, rank});
  if (tensor.strides == nullptr) return;
  // Unsigned, because CuPy divides a negative stride as unsigned: wrapping around restores it.
  for (std::int64_t& stride : memory.strides.emplace(std::span(tensor.strides, rank))) {
    stride = static_cast<std::int64_t>(static_cast<std::uint64_t>(stride) * size_of(memory.dtype));
  }
}

/// A tensor that keeps `array` alive until its deleter runs. `header` has the fields that only its
/// version of the protocol knows.
template <typename Managed>
Managed* lend(const Array& array, Device device, Managed header) {
  struct Lent {
    Managed managed;
    Array array;
    Dims shape;
    Dims strides;
  };
  auto* const lent = new Lent{header, array, array.shape(), array.strides()};
  for (std::int64_t& stride : lent->strides) stride /= size_of(array.dtype());
  lent->managed.tensor = {.data = array.data(),
                          .device = device,
                          .rank = array.rank(),
                          .dtype = data_type(array.dtype()),
                          .shape = lent->shape.begin(),
                          .strides = lent->strides.begin(),
                          .byte_offset = 0};
  lent->managed.context = lent;
  lent->managed.deleter = [](Managed* self) { delete static_cast<Lent*>(self->context); };
  return &lent->managed;
}

/// C functions that a type offers in `__dlpack_c_exchange_api__`. They order no streams, and
/// return nonzero with a Python error set.
struct ExchangeApi {
  static constexpr const char* capsule_name = "dlpack_exchange_api";

  Version version;
  const void* older_api;
  void (*allocate)();
  int (*tensor_from_object)(void* object, VersionedTensor** tensor);
  void (*object_from_tensor)();
  void (*view_from_object)();
  int (*current_stream)(DeviceType type, std::int32_t id, void** stream);
};

}  // namespace kiln::dlpack
