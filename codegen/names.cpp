#include "codegen/names.hpp"

#include <algorithm>
#include <span>

#include "codegen/includes.hpp"
#include "codegen/tokenizer.hpp"

namespace kiln::codegen {
namespace {

/// Whether the identifier at `at` is being declared. The names that matter here are of types and
/// constants, which are never assigned to.
bool is_declared_at(std::span<const Token> tokens, std::size_t at, bool is_in_typedef) {
  if (at == 0) return false;
  const Token& before = tokens[at - 1];
  if (before.is_any_of({"define", "struct", "class", "union", "enum", "namespace"})) return true;
  if (at + 1 == tokens.size()) return false;
  const Token& after = tokens[at + 1];
  if (after == "=") return true;
  if (!after.is_any_of({";", ",", "[", "{"})) return false;

  // `typedef pair<float> complex;` is a declaration, but `x > FLT_MAX;` is not.
  if (before == ">") return is_in_typedef;
  const bool starts_macro_body = at >= 2 && tokens[at - 2] == "define";
  return before == "}" ||
         (before.is_identifier() && !starts_macro_body &&
          !before.is_any_of({"return", "else", "const", "volatile", "sizeof", "new", "and", "or",
                             "not", "ifdef", "ifndef", "defined"}));
}

}  // namespace

void Names::add(std::string_view text) {
  includes_unknown_header |= !std::ranges::all_of(find_includes(text), &Include::is_known);
  const std::vector<Token> tokens = tokenize(text);
  bool is_in_typedef = false;
  for (std::size_t at = 0; at < tokens.size(); ++at) {
    if (tokens[at].is_any_of({";", "typedef"})) is_in_typedef = tokens[at] == "typedef";
    if (tokens[at] == "#" && at + 2 < tokens.size() && tokens[at + 1] == "include") {
      while (at + 1 < tokens.size() && !tokens[at + 1].starts_line) ++at;
    } else if (tokens[at].is_identifier()) {
      (is_declared_at(tokens, at, is_in_typedef) ? declared : used).push_back(tokens[at].text);
    }
  }
}

}  // namespace kiln::codegen
