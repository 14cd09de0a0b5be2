// The binary layout of DLPack 1.x, which distributions' copies of dlpack.h are too old to declare.
#pragma once

#include <kiln/dtype.hpp>

#include <cstdint>

namespace kiln::python::dlpack {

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

}  // namespace kiln::python::dlpack
