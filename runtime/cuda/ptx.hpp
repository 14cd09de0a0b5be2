// Reads PTX as far as is needed to see where a value goes.
#pragma once

#include <map>
#include <string_view>
#include <vector>

namespace kiln::runtime::cuda {

/// Parts of a line such as `@%p1 mov.b64 {%r1, %r2}, %rd1;`.
struct Instruction {
  std::string_view text;       ///< From the predicate to the semicolon, inclusive.
  std::string_view predicate;  ///< Empty if there is none.
  std::string_view name;
  std::string_view target;  ///< The first operand.
  std::string_view sources;
};

using InstructionTest = bool (*)(const Instruction&);

struct PtxFunction {
  std::vector<Instruction> instructions;  ///< One that spans lines, as a call does, is left out.
  std::multimap<std::string_view, std::size_t> labels;  ///< Inline assembly may repeat one.

  /// Whether a maker's result, or a copy of it, is read by a user on any path, loops included.
  bool reaches(InstructionTest is_maker, InstructionTest is_user) const;
};

std::vector<PtxFunction> functions_in(std::string_view ptx);

/// The registers and constants in a `target` or in `sources`.
std::vector<std::string_view> operands_in(std::string_view list);

}  // namespace kiln::runtime::cuda
