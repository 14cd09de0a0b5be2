#include "codegen/tokenizer.hpp"

#include <algorithm>
#include <string>

namespace kiln::codegen {
namespace {

bool is_digit(char c) { return c >= '0' && c <= '9'; }
bool is_letter(char c) { return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || c == '_'; }
bool is_word_part(char c) { return is_letter(c) || is_digit(c); }

// Each function below gives the length of the thing that `text` starts with.

std::size_t length_through(std::string_view text, std::string_view closer, std::size_t from) {
  const std::size_t at = text.find(closer, from);
  return at == std::string_view::npos ? text.size() : at + closer.size();
}

std::size_t splice_length(std::string_view text) {
  for (const std::string_view splice : {"\\\n", "\\\r\n"}) {
    if (text.starts_with(splice)) return splice.size();
  }
  return 0;
}

/// Up to the end of the line, or through `closer` if that comes first.
std::size_t line_length(std::string_view text, char closer) {
  std::size_t at = 1;
  while (at < text.size() && text[at] != '\n') {
    if (text[at] == closer) return at + 1;
    at += text[at] == '\\' ? std::max<std::size_t>(2, splice_length(text.substr(at))) : 1;
  }
  return std::min(at, text.size());
}

std::size_t blank_length(std::string_view text) {
  if (text.starts_with("//")) return line_length(text, '\n');
  if (text.starts_with("/*")) return length_through(text, "*/", 2);
  if (std::string_view(" \t\r\n\f\v").find(text.front()) != std::string_view::npos) return 1;
  return splice_length(text);
}

std::size_t number_length(std::string_view text) {
  const auto continues = [&](std::size_t at) {
    const char c = text[at];
    const bool after_exponent = std::string_view("eEpP").find(text[at - 1]) != std::string::npos;
    return is_word_part(c) || c == '.' || c == '\'' || ((c == '+' || c == '-') && after_exponent);
  };
  std::size_t at = 1;
  while (at < text.size() && continues(at)) ++at;
  return at;
}

/// Zero if it is none.
std::size_t raw_string_length(std::string_view text) {
  if (!text.starts_with("R\"")) return 0;
  constexpr std::size_t max_delimiter = 16;
  const std::size_t open = text.substr(0, max_delimiter + 3).find('(');
  if (open == std::string_view::npos) return 0;
  return length_through(text, ')' + std::string(text.substr(2, open - 2)) + '"', open);
}

std::size_t punctuation_length(std::string_view text) {
  for (const std::string_view mark :
       {"<<=", ">>=", "...", "::", "->", "++", "--", "<<", ">>", "<=", ">=", "==",
        "!=",  "&&",  "||",  "+=", "-=", "*=", "/=", "%=", "&=", "|=", "^=", "##"}) {
    if (text.starts_with(mark)) return mark.size();
  }
  return 1;
}

std::pair<TokenKind, std::size_t> classify(std::string_view text) {
  const char first = text.front();
  if (const std::size_t length = raw_string_length(text)) return {TokenKind::string, length};
  if (first == '"' || first == '\'') return {TokenKind::string, line_length(text, first)};
  if (is_letter(first)) {
    return {TokenKind::identifier, std::ranges::find_if_not(text, is_word_part) - text.begin()};
  }
  if (is_digit(first) || (first == '.' && text.size() > 1 && is_digit(text[1]))) {
    return {TokenKind::number, number_length(text)};
  }
  return {TokenKind::punctuation, punctuation_length(text)};
}

}  // namespace

std::vector<Token> tokenize(std::string_view source) {
  std::vector<Token> tokens;
  bool starts_line = true;
  while (!source.empty()) {
    if (const std::size_t blank = blank_length(source)) {
      starts_line |= source.front() == '\n';
      source.remove_prefix(blank);
      continue;
    }
    const auto [kind, length] = classify(source);
    tokens.push_back({source.substr(0, length), kind, starts_line});
    source.remove_prefix(length);
    starts_line = false;
  }
  return tokens;
}

std::vector<int> pair_brackets(std::span<const Token> tokens) {
  const int size = static_cast<int>(tokens.size());
  std::vector<int> partners(size);
  std::vector<int> open;
  for (int at = 0; at < size; ++at) {
    if (tokens[at].is_any_of({"(", "[", "{"})) {
      partners[at] = size;
      open.push_back(at);
    } else if (!tokens[at].is_any_of({")", "]", "}"})) {
      partners[at] = at;
    } else if (open.empty()) {
      partners[at] = -1;
    } else {
      partners[at] = open.back();
      partners[open.back()] = at;
      open.pop_back();
    }
  }
  return partners;
}

std::string_view without_byte_order_mark(std::string_view source) {
  constexpr std::string_view mark = "\xEF\xBB\xBF";
  return source.substr(source.starts_with(mark) ? mark.size() : 0);
}

bool is_identifier(std::string_view text) {
  return !text.empty() && is_letter(text.front()) && std::ranges::all_of(text, is_word_part);
}

}  // namespace kiln::codegen
