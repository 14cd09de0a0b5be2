// What users write: kernels as strings. Field names are CuPy's and PyCUDA's.
#pragma once

#include <kiln/dtype.hpp>

#include <string>
#include <variant>
#include <vector>

namespace kiln {

struct ElementwiseDefinition {
  std::string name = "kernel";
  std::string in_params{};
  std::string out_params{};
  std::string operation{};
  std::string preamble{};
  std::string loop_prep{};
  std::string after_loop{};
  std::vector<std::string> options{};
};

struct ReductionDefinition {
  std::string name = "reduce_kernel";
  std::string in_params{};
  std::string out_params{};
  std::string map_expr{};
  std::string reduce_expr{};
  std::string post_map_expr{};
  std::string identity{};     ///< Empty if there is none.
  std::string reduce_type{};  ///< Empty for the first output's type, widened to 32 bits.
  std::string preamble{};
  std::vector<std::string> options{};
};

/// PyCUDA's form: C declarations such as "float a, const float *x", indexed by hand with `i`.
struct PointerElementwiseDefinition {
  std::string name = "kernel";
  std::string arguments{};
  std::string operation{};
  std::string preamble{};
  std::string loop_prep{};
  std::string after_loop{};
  std::vector<std::string> options{};
};

/// PyCUDA's form: reduces everything to one value of `dtype_out`.
struct PointerReductionDefinition {
  std::string name = "reduce_kernel";
  DType dtype_out = DType::float32;
  std::string neutral{};
  std::string reduce_expr{};
  std::string map_expr{};   ///< Empty for "in[i]".
  std::string arguments{};  ///< Empty for one array `in` of `dtype_out`.
  std::string preamble{};
  std::vector<std::string> options{};
};

using Definition = std::variant<ElementwiseDefinition, ReductionDefinition,
                                PointerElementwiseDefinition, PointerReductionDefinition>;

/// Whole CUDA source with `__global__` functions of its own.
struct RawDefinition {
  std::string code{};
  std::vector<std::string> options{};
  std::vector<std::string> name_expressions{};  ///< Template instances, as "scale<float>".
};

}  // namespace kiln
