#pragma once

#include <kiln/dtype.hpp>

#include <optional>
#include <string>
#include <vector>

namespace kiln::codegen {

enum class Passing : std::uint8_t {
  plain,    ///< One element of a broadcast array, or a scalar.
  raw,      ///< A whole array, with its shape and strides.
  pointer,  ///< A C pointer to a contiguous array.
  scalar,   ///< A C value.
};

struct Parameter {
  std::string name;
  std::string type;            ///< As device code spells it: a placeholder or a C type.
  std::optional<DType> dtype;  ///< Absent for a placeholder.
  Passing passing = Passing::plain;
  bool is_output = false;
  bool is_written = false;  ///< An output, or a pointer that is not const.
};

/// CuPy's list: "raw T x, float32 y".
std::vector<Parameter> parse_parameters(std::string_view list, bool outputs);

/// PyCUDA's list: "float a, const float *x".
std::vector<Parameter> parse_c_parameters(std::string_view list);

}  // namespace kiln::codegen
