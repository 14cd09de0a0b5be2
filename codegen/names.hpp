#pragma once

#include <string_view>
#include <vector>

namespace kiln::codegen {

/// The identifiers of some C++, found from its tokens alone. They are views of the text.
struct Names {
  std::vector<std::string_view> used;
  /// Macros, types and variables, at any scope. Functions are left out, since they may overload.
  std::vector<std::string_view> declared;
  /// Whether it includes a header that is neither Kiln's nor CUDA's, and so may hold anything.
  bool includes_unknown_header = false;

  void add(std::string_view text);
};

}  // namespace kiln::codegen
