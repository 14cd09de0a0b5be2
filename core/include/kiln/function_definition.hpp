// Functions of arrays as strings. Kiln writes their kernels for the types of each call.
#pragma once

#include <string>
#include <vector>

namespace kiln {

struct UfuncLoop {
  std::string types;        ///< In NumPy's letters, as "ff->f". bfloat16 is 'E'.
  std::string operation{};  ///< Empty for the ufunc's own.
};

/// The code sees `in0`, `out0`, `in0_type`, `out0_type` and so on.
struct UfuncDefinition {
  std::string name = "ufunc";
  std::vector<UfuncLoop> loops{};
  std::string operation{};
  std::string preamble{};
};

/// NumPy's syntax over the built-in functions, as "e = exp(x); e / sum(e)".
struct FusedDefinition {
  std::string name = "fused";
  std::string in_params{};  ///< As "T x, float32 scale". The types only matter to precompiling.
  std::string expression{};
};

}  // namespace kiln
