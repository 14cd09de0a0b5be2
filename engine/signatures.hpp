// What a kernel file asks to have precompiled.
#pragma once

#include <kiln/kernel_file.hpp>

#include "codegen/variant.hpp"

namespace kiln::detail {

/// All that the code depends on, besides the layout.
struct Signature {
  /// How much of the tuned code it deserves.
  enum class Reach : std::uint8_t { general, aligned_layouts, common_layouts };

  struct Slot {
    DType dtype;
    bool is_scalar = false;
    int rank = 0;  ///< Of a raw array.
  };

  std::vector<Slot> slots;       ///< One for each parameter.
  std::optional<int> loop_rank;  ///< Absent unless the code sees it.
  Reach reach = Reach::general;
};

/// Whether a parameter can be passed as a scalar in one call and as an array in the next.
bool takes_either_form(const codegen::Program& program, int parameter);

/// Those of the entry's `types`, `scalars`, `ndim` and `variants`. Throws a value error that names
/// the key, if one of them does not fit the program.
std::vector<Signature> signatures_of(const KernelEntry& entry, const codegen::Program& program);

}  // namespace kiln::detail
