// From a call's layout to all that is needed to launch it.
#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "codegen/call.hpp"
#include "codegen/variant.hpp"

namespace kiln::codegen {

struct PlanOptions {
  int multiprocessors = 1;
  /// On each of them. It is known once the variant is compiled, and shapes only a reduction's grid.
  int resident_blocks = 4;
  bool general = false;  ///< Plan for the variant that is right for every layout.
  /// An output or a pointer shares memory with another array that the code can watch change.
  bool aliased = false;
};

/// A kernel's arguments, with gaps for what changes from call to call.
struct ArgumentBlock {
  /// Where a parameter's address, or its value if it is a scalar, goes.
  struct Gap {
    int parameter;
    std::size_t offset;
  };

  std::vector<std::byte> bytes;
  std::vector<std::size_t> offsets;  ///< Of each argument.
  std::vector<Gap> gaps;
  std::optional<std::size_t> scratch_offset;  ///< Where the address of scratch goes, if it is used.
};

struct Launch {
  Variant variant;
  std::string_view reason;
  Dim3 grid;
  Dim3 block;
  ArgumentBlock arguments;
};

/// Nothing if the call has no elements. Only the low four bits of an operand's address matter.
std::optional<Launch> plan_launch(const Program& program, const BoundCall& call,
                                  const LoopOptions& loop, const PlanOptions& options);

}  // namespace kiln::codegen
