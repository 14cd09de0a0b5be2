#include "codegen/conditionals.hpp"

#include <map>
#include <span>

#include "codegen/tokenizer.hpp"

namespace kiln::codegen {
namespace {

using Tokens = std::span<const Token>;

/// The tokens of an operand of `?:`.
struct Operand {
  Tokens tokens;
  std::vector<Token> outer;  ///< Those that no bracket encloses, the opening brackets included.

  /// A literal, or the result of an operator that promotes its operands.
  bool is_arithmetic() const {
    if (outer.empty() || has_loose_operator()) return false;
    if (outer.front().kind == TokenKind::number || outer.front() == "-") return true;
    // After a bracket, `-` and `*` may be unary, as in `(T)-1` and `(T)*p`.
    for (std::size_t at = 1; at < outer.size(); ++at) {
      const bool may_follow_cast = at == 1 && outer.front() == "(";
      if (outer[at].is_any_of({"+", "-", "*", "/"}) && !may_follow_cast) return true;
    }
    return false;
  }

  /// A variable, an element, a member, a call or a cast.
  bool is_simple() const {
    return !outer.empty() && outer.front() != "NULL" && outer.front() != "nullptr" &&
           outer.front() != "throw" && std::ranges::all_of(outer, [](const Token& token) {
             return token.is_identifier() || token.is_any_of({"(", "[", ".", "->", "::"});
           });
  }

  /// One that binds less tightly than `+`, or a template's angle bracket.
  bool has_loose_operator() const {
    return std::ranges::any_of(outer, [](const Token& token) {
      return token.kind == TokenKind::punctuation &&
             !token.is_any_of({"(", "[", ".", "->", "::", "+", "-", "*", "/", "%"});
    });
  }
};

/// The operand that `tokens` start with.
Operand read_operand(Tokens tokens) {
  Operand operand;
  int brackets = 0;
  int conditionals = 0;
  std::size_t size = 0;
  for (const Token& token : tokens) {
    if (brackets == 0) {
      if (token.is_any_of({";", ",", ")", "]", "}", "#"})) break;
      if (token == ":" && conditionals-- == 0) break;
      if (token == "?") ++conditionals;
      operand.outer.push_back(token);
    }
    brackets += token.is_any_of({"(", "[", "{"}) ? 1 : 0;
    brackets -= token.is_any_of({")", "]", "}"}) ? 1 : 0;
    ++size;
  }
  operand.tokens = tokens.first(size);
  return operand;
}

/// Text to insert, by its place in the code.
using Insertions = std::multimap<const char*, std::string_view>;

/// `tokens` follow a `?`.
void widen_one(Tokens tokens, Insertions& insertions) {
  const Operand first = read_operand(tokens);
  const Tokens rest = tokens.subspan(first.tokens.size());
  if (rest.empty() || rest.front() != ":") return;
  const Operand second = read_operand(rest.subspan(1));

  const Operand& other = first.is_arithmetic() ? second : first;
  if ((first.is_arithmetic() || second.is_arithmetic()) && other.is_simple()) {
    insertions.emplace(other.tokens.front().text.begin(), " kiln_half::widen(");
    insertions.emplace(other.tokens.back().text.end(), ")");
  }
}

}  // namespace

std::string widen_conditionals(std::string_view code) {
  const std::vector<Token> tokens = tokenize(code);
  Insertions insertions;
  for (auto line = tokens.begin(); line != tokens.end();) {
    const auto line_end =
        std::find_if(line + 1, tokens.end(), [](auto& t) { return t.starts_line; });
    // A macro ends with its line, and other directives are not C++.
    const bool is_directive = *line == "#";
    const bool is_code = !is_directive || (line + 1 != line_end && line[1] == "define");
    for (; line != line_end; ++line) {
      if (is_code && *line == "?")
        widen_one({line + 1, is_directive ? line_end : tokens.end()}, insertions);
    }
  }

  std::string result;
  const char* copied = code.begin();
  for (const auto& [place, text] : insertions) {
    result.append(copied, place).append(text);
    copied = place;
  }
  return result.append(copied, code.end());
}

}  // namespace kiln::codegen
