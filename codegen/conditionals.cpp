#include "codegen/conditionals.hpp"

#include <map>
#include <ranges>

#include "codegen/tokenizer.hpp"

namespace kiln::codegen {
namespace {

bool is_postfix(const Token& token) { return token.is_any_of({"(", "[", ".", "->", "::"}); }

/// An operand of `?:`, as a range of tokens.
struct Operand {
  int begin = 0;
  int end = 0;
  bool is_simple = false;      ///< A variable, an element, a member, a call or a cast.
  bool is_arithmetic = false;  ///< A literal, or the result of an operator that promotes.
};

/// Conditionals are read from the last to the first, so one that is an operand is known already.
class Widener {
 public:
  explicit Widener(std::string_view code)
      : code_(code), tokens_(tokenize(code)), partners_(pair_brackets(tokens_)) {}

  std::string run() {
    const std::vector<Mark> marks = question_marks();
    for (const Mark& mark : std::views::reverse(marks)) read_conditional(mark);

    std::string result;
    const char* copied = code_.begin();
    for (const auto& [place, text] : insertions_) {
      result.append(copied, place).append(text);
      copied = place;
    }
    return result.append(copied, code_.end());
  }

 private:
  struct Mark {
    int at;
    int limit;  ///< Its operands end here at the latest.
  };

  /// A macro ends with its line, and other directives are not C++.
  std::vector<Mark> question_marks() const {
    std::vector<Mark> marks;
    const int size = static_cast<int>(tokens_.size());
    for (int line = 0, end = 1; line < size; line = end++) {
      while (end < size && !tokens_[end].starts_line) ++end;
      const bool is_directive = tokens_[line] == "#";
      if (is_directive && (line + 1 == end || tokens_[line + 1] != "define")) continue;
      for (int at = line; at < end; ++at) {
        if (tokens_[at] == "?") marks.push_back({at, is_directive ? end : size});
      }
    }
    return marks;
  }

  void read_conditional(Mark mark) {
    const Operand first = read_operand(mark.at + 1, mark.limit);
    if (first.end == mark.limit || tokens_[first.end] != ":") {
      conditionals_[mark.at] = {.end = first.end};
      return;
    }
    const Operand second = read_operand(first.end + 1, mark.limit);
    conditionals_[mark.at] = {.end = second.end,
                              .is_arithmetic = first.is_arithmetic || second.is_arithmetic};
    const Operand& other = first.is_arithmetic ? second : first;
    if (first.is_arithmetic == second.is_arithmetic || !other.is_simple) return;
    insertions_.emplace(tokens_[other.begin].text.begin(), " kiln_half::widen(");
    insertions_.emplace(tokens_[other.end - 1].text.end(), ")");
  }

  /// Parentheses around all of an operand leave it as arithmetic as their contents.
  Operand read_operand(int begin, int limit) const {
    Operand operand = read_outer_tokens(begin, limit);
    for (Operand inner = operand; is_parenthesized(inner);) {
      inner = read_outer_tokens(inner.begin + 1, inner.end);
      operand.is_arithmetic = inner.is_arithmetic;
    }
    return operand;
  }

  bool is_parenthesized(const Operand& operand) const {
    return operand.begin < operand.end && tokens_[operand.begin] == "(" &&
           partners_[operand.begin] == operand.end - 1;
  }

  /// Judges an operand by the tokens that no bracket encloses.
  Operand read_outer_tokens(int begin, int limit) const {
    bool is_simple = true;
    bool has_operator = false;
    bool only_promotes = true;
    int at = begin;
    for (; at < limit && !tokens_[at].is_any_of({";", ",", ")", "]", "}", "#", ":"});
         at = std::min(partners_[at] + 1, limit)) {
      const Token& token = tokens_[at];
      if (token == "?") {
        const Operand& rest = conditionals_.at(at);
        return {begin, std::min(rest.end, limit), false, rest.is_arithmetic};
      }
      is_simple &= token.is_identifier() || is_postfix(token);
      if (token.kind != TokenKind::punctuation || is_postfix(token)) continue;
      // Any other binds less tightly, or is a template's angle bracket.
      only_promotes &= token.is_any_of({"+", "-", "*", "/", "%"});
      const bool may_follow_cast = tokens_[begin] == "(" && at - begin == 3;  // As in `(T)-1`.
      const bool dereferences = token == "*" && at == begin;
      has_operator |= !may_follow_cast && !dereferences;
    }
    if (at == begin) return {begin, at};
    return {begin, at, is_simple && !tokens_[begin].is_any_of({"NULL", "nullptr", "throw"}),
            only_promotes && (has_operator || tokens_[begin].kind == TokenKind::number)};
  }

  std::string_view code_;
  std::vector<Token> tokens_;
  std::vector<int> partners_;
  std::map<int, Operand> conditionals_;                      ///< By the place of their `?`.
  std::multimap<const char*, std::string_view> insertions_;  ///< By their place in the code.
};

}  // namespace

std::string widen_conditionals(std::string_view code) { return Widener(code).run(); }

}  // namespace kiln::codegen
