#include "codegen/dialect.hpp"

namespace kiln::codegen {

std::string_view c_type_of(DType dtype) {
  switch (dtype) {
    case DType::boolean: return "bool";
    case DType::int8: return "signed char";
    case DType::int16: return "short";
    case DType::int32: return "int";
    case DType::int64: return "long long";
    case DType::uint8: return "unsigned char";
    case DType::uint16: return "unsigned short";
    case DType::uint32: return "unsigned int";
    case DType::uint64: return "unsigned long long";
    case DType::float16: return "float16";
    case DType::bfloat16: return "bfloat16";
    case DType::float32: return "float";
    case DType::float64: return "double";
    case DType::complex64: return "complex<float>";
    case DType::complex128: break;
  }
  return "complex<double>";
}

std::vector<std::string_view> dialect_headers(std::span<const std::string_view> /*identifiers*/,
                                              std::span<const DType> /*dtypes*/) {
  return {"kiln/base.cuh"};
}

}  // namespace kiln::codegen
