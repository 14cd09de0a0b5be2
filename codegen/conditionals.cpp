#include "codegen/conditionals.hpp"

#include <map>
#include <span>

#include "codegen/tokenizer.hpp"

namespace kiln::codegen {
namespace {

using Tokens = std::span<const Token>;

/// An operand of `?:`.
struct Operand {
  Tokens tokens;
  std::vector<const Token*> outer;  ///< Those that no bracket encloses, and the opening brackets.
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
      operand.outer.push_back(&token);
    }
    brackets += token.is_any_of({"(", "[", "{"}) ? 1 : 0;
    brackets -= token.is_any_of({")", "]", "}"}) ? 1 : 0;
    ++size;
  }
  operand.tokens = tokens.first(size);
  return operand;
}

/// `tokens` follow a `?`. Both operands are empty if no `:` matches it.
std::pair<Operand, Operand> read_operands(Tokens tokens) {
  Operand first = read_operand(tokens);
  const Tokens rest = tokens.subspan(first.tokens.size());
  if (rest.empty() || rest.front() != ":") return {};
  return {std::move(first), read_operand(rest.subspan(1))};
}

bool is_postfix(const Token& token) { return token.is_any_of({"(", "[", ".", "->", "::"}); }

/// A variable, an element, a member, a call or a cast.
bool is_simple(const Operand& operand) {
  return !operand.tokens.empty() && !operand.tokens[0].is_any_of({"NULL", "nullptr", "throw"}) &&
         std::ranges::all_of(operand.outer, [](const Token* token) {
           return token->is_identifier() || is_postfix(*token);
         });
}

/// A literal, or the result of an operator that promotes its operands.
bool is_arithmetic(const Operand& operand) {
  const auto& [tokens, outer] = operand;
  if (tokens.empty()) return false;
  if (outer.size() == 1 && tokens[0] == "(") return is_arithmetic(read_operand(tokens.subspan(1)));
  for (const Token* token : outer) {
    if (*token != "?") continue;
    const auto [first, second] = read_operands({token + 1, tokens.data() + tokens.size()});
    return is_arithmetic(first) || is_arithmetic(second);
  }

  bool has_operator = false;
  for (const Token* token : outer) {
    if (token->kind != TokenKind::punctuation || is_postfix(*token)) continue;
    // Any other binds less tightly, or is a template's angle bracket.
    if (!token->is_any_of({"+", "-", "*", "/", "%"})) return false;
    const bool may_follow_cast = tokens[0] == "(" && token - tokens.data() == 3;  // As in `(T)-1`.
    const bool dereferences = *token == "*" && token == tokens.data();
    has_operator |= !may_follow_cast && !dereferences;
  }
  return has_operator || tokens[0].kind == TokenKind::number;
}

/// Text to insert, by its place in the code.
using Insertions = std::multimap<const char*, std::string_view>;

/// `tokens` follow a `?`.
void widen_one(Tokens tokens, Insertions& insertions) {
  const auto [first, second] = read_operands(tokens);
  if (is_arithmetic(first) == is_arithmetic(second)) return;
  const Operand& other = is_arithmetic(first) ? second : first;
  if (!is_simple(other)) return;
  insertions.emplace(other.tokens.front().text.begin(), " kiln_half::widen(");
  insertions.emplace(other.tokens.back().text.end(), ")");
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
