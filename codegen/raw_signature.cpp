#include "codegen/raw_signature.hpp"

#include <fmt/core.h>

#include "codegen/dialect.hpp"

namespace kiln::codegen {
namespace {

bool is_integer(DType dtype) {
  return kind_of(dtype) != DTypeKind::real && kind_of(dtype) != DTypeKind::complex;
}

bool is_pair_of(DType pair, DType part) {
  return kind_of(pair) == DTypeKind::complex &&
         find_dtype(DTypeKind::real, size_of(pair) / 2) == part;
}

RawParameter::Form form_of(kiln_signature::Form form) {
  switch (form) {
    case kiln_signature::Form::pointer: return RawParameter::Form::pointer;
    case kiln_signature::Form::descriptor: return RawParameter::Form::descriptor;
    case kiln_signature::Form::value: break;
  }
  return RawParameter::Form::value;
}

}  // namespace

RawParameter RawParameter::decode(const ParameterCode& code) {
  const auto [kind, size] = code.element;
  return {.form = form_of(code.form),
          .bytes = code.bytes,
          .dtype = kind == 'B' ? DType::bfloat16 : find_dtype(static_cast<DTypeKind>(kind), size),
          .is_const = code.is_const,
          .is_contiguous = code.is_contiguous,
          .rank = code.rank};
}

bool RawParameter::takes_elements(DType array) const {
  if (!dtype || dtype == array) return true;
  if (size_of(*dtype) == size_of(array)) {
    const int integers = int{is_integer(*dtype)} + int{is_integer(array)};
    return integers == 2 || (integers == 1 && size_of(array) == 2);
  }
  // A descriptor's shape and strides count the array's own elements.
  if (form == Form::descriptor) return false;
  const bool is_bytes = dtype == DType::int8 || dtype == DType::uint8;
  return is_bytes || is_pair_of(array, *dtype) || is_pair_of(*dtype, array);
}

std::string RawParameter::describe() const {
  if (bytes == 0) return "of unknown type";
  if (form == Form::pointer && !dtype) return is_const ? "a const pointer" : "a pointer";
  if (!dtype)
    return fmt::format("a {} of {} bytes", form == Form::descriptor ? "CArray" : "value", bytes);
  std::string element = fmt::format("{}{}", is_const ? "const " : "", c_type_of(*dtype));
  if (form == Form::pointer) return element + '*';
  if (form == Form::descriptor) {
    return fmt::format("CArray<{}, {}{}>", element, rank, is_contiguous ? ", true" : "");
  }
  return element;
}

}  // namespace kiln::codegen
