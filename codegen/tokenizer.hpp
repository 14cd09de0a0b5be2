#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

namespace kiln::codegen {

enum class TokenKind : std::uint8_t { identifier, number, string, punctuation };

struct Token {
  std::string_view text;  ///< A view of the source. Literals keep their quotes.
  TokenKind kind;
  bool starts_line;  ///< First on its line, as the `#` of a directive is.

  bool is_identifier() const { return kind == TokenKind::identifier; }
  bool operator==(std::string_view other) const { return text == other; }
  bool is_any_of(std::initializer_list<std::string_view> others) const {
    return std::ranges::find(others, text) != others.end();
  }
};

/// Splits C++ into preprocessing tokens, without comments or white space. It accepts any bytes:
/// judging the code is the compiler's job.
std::vector<Token> tokenize(std::string_view source);

/// For each bracket, the place of its partner, or a place just past the end where it would be. Any
/// other token is its own partner.
std::vector<int> pair_brackets(std::span<const Token> tokens);

/// Editors on Windows start a file with one, which a compiler accepts nowhere else.
std::string_view without_byte_order_mark(std::string_view source);

/// Whether `text` is one identifier, in ASCII.
bool is_identifier(std::string_view text);

}  // namespace kiln::codegen
