#include "codegen/names.hpp"

#include <algorithm>
#include <ranges>
#include <span>

#include "codegen/device_headers.hpp"
#include "codegen/tokenizer.hpp"

namespace kiln::codegen {
namespace {

/// `rest` starts at the operand of an `#include`.
bool is_known_header(std::string_view rest) {
  if (!rest.starts_with('<') && !rest.starts_with('"')) return false;
  const std::string_view name = rest.substr(1, rest.find_first_of(">\"\n", 1) - 1);
  for (const std::string_view family : {"cuda/", "cub/", "thrust/", "cooperative_groups"}) {
    if (name.starts_with(family)) return true;
  }
  for (const std::string_view header : {"cuda_fp16.h", "cuda_bf16.h", "cuda_fp8.h", "cuComplex.h",
                                        "cuda_runtime.h", "math_constants.h", "mma.h"}) {
    if (name == header) return true;
  }
  return std::ranges::any_of(device_headers().files, [&](const EmbeddedFile& file) {
    return file.path == name || (file.path.starts_with("nvrtc/") && file.path.substr(6) == name);
  });
}

bool is_in_typedef(std::span<const Token> preceding) {
  for (const Token& token : std::views::reverse(preceding)) {
    if (token.is_any_of({";", "typedef"})) return token == "typedef";
  }
  return false;
}

/// Whether the identifier at `at` is being declared. The names that matter here are of types and
/// constants, which are never assigned to.
bool is_declared_at(std::span<const Token> tokens, std::size_t at) {
  if (at == 0) return false;
  const Token& before = tokens[at - 1];
  if (before.is_any_of({"define", "struct", "class", "union", "enum", "namespace"})) return true;
  if (at + 1 == tokens.size()) return false;
  const Token& after = tokens[at + 1];
  if (after == "=") return true;
  if (!after.is_any_of({";", ",", "[", "{"})) return false;

  // `typedef pair<float> complex;` is a declaration, but `x > FLT_MAX;` is not.
  if (before == ">") return is_in_typedef(tokens.first(at));
  const bool starts_macro_body = at >= 2 && tokens[at - 2] == "define";
  return before == "}" ||
         (before.is_identifier() && !starts_macro_body &&
          !before.is_any_of({"return", "else", "const", "volatile", "sizeof", "new", "and", "or",
                             "not", "ifdef", "ifndef", "defined"}));
}

}  // namespace

void Names::add(std::string_view text) {
  const std::vector<Token> tokens = tokenize(text);
  for (std::size_t at = 0; at < tokens.size(); ++at) {
    if (tokens[at] == "#" && at + 2 < tokens.size() && tokens[at + 1] == "include") {
      includes_unknown_header |= !is_known_header({tokens[at + 2].text.begin(), text.end()});
      while (at + 1 < tokens.size() && !tokens[at + 1].starts_line) ++at;
    } else if (tokens[at].is_identifier()) {
      (is_declared_at(tokens, at) ? declared : used).push_back(tokens[at].text);
    }
  }
}

}  // namespace kiln::codegen
