// Random kernels and fused functions, each with a reference that shares no code with Kiln.
#pragma once

#include <kiln/function.hpp>

#include <variant>

#include "tests/property/expression.hpp"

namespace kiln::test {

struct Parameter {
  enum class Form : std::uint8_t { array, scalar, raw, output };

  std::string name;
  DType dtype;
  Form form = Form::array;

  bool is_output() const { return form == Form::output; }
};

struct Subject {
  std::variant<Kernel, Function> code;
  std::string text;
  std::vector<Parameter> parameters;  ///< The inputs, of which the first is an array, then outputs.

  /// Takes each parameter's old values, and the positions `i`, `_i` and `_J`. Gives each output's
  /// new values. All are broadcast to the loop.
  std::function<std::vector<Values>(Variables)> reference;

  bool is_reduction = false;        ///< The call chooses axes, which the outputs lack.
  std::optional<int> fused_axis{};  ///< The one that a fused function reduces: 0 or -1.
};

/// The most elements that a loop may have for the references to be exact.
inline constexpr std::int64_t largest_loop = 1 << 18;

using DrawSubject = Subject(Dice& dice, const Engine& engine, const std::string& name);

DrawSubject draw_map;
DrawSubject draw_reduction;
/// Reduces once or twice, and maps the same elements with the results, as softmax does.
DrawSubject draw_fused;

}  // namespace kiln::test
