// The parameters of a raw kernel, as its compiler describes them.
#pragma once

#include <kiln/dtype.hpp>

#include <optional>
#include <string>

#include "codegen/device/kiln/parameter_code.cuh"

namespace kiln::codegen {

using kiln_signature::ParameterCode;

struct RawParameter {
  enum class Form : std::uint8_t {
    value,
    pointer,
    descriptor,  ///< A `CArray`.
    unknown,     ///< Of a binary with no table: at most the size is known.
  };

  Form form = Form::unknown;
  std::size_t bytes = 0;       ///< Zero if not even that is known.
  std::optional<DType> dtype;  ///< Of the value or the elements; absent for any other type.
  bool is_const = false;
  bool is_contiguous = false;
  int rank = 0;

  static RawParameter decode(const ParameterCode& code);

  /// Whether the kernel reads an array of that dtype as what it is, or in a customary other way:
  /// as bytes, with the other signedness, complex as pairs of reals, or 16-bit reals as their bits.
  bool takes_elements(DType array) const;

  /// For messages, as "const float*".
  std::string describe() const;
};

}  // namespace kiln::codegen
