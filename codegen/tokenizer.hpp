#pragma once

#include <algorithm>
#include <cstdint>
#include <string_view>
#include <vector>

namespace kiln::codegen {

enum class TokenKind : std::uint8_t { identifier, number, string, punctuation };

struct Token {
  TokenKind kind;
  std::string_view text;  ///< A view of the source. Literals keep their quotes.
  bool starts_line;       ///< First on its line, as the `#` of a directive is.

  bool is_identifier() const { return kind == TokenKind::identifier; }
  bool operator==(std::string_view other) const { return text == other; }
  bool is_any_of(std::initializer_list<std::string_view> others) const {
    return std::ranges::find(others, text) != others.end();
  }
};

/// Splits C++ into preprocessing tokens, without comments or white space. It accepts any bytes:
/// judging the code is the compiler's job.
std::vector<Token> tokenize(std::string_view source);

/// Whether `text` is one identifier, in ASCII.
bool is_identifier(std::string_view text);

}  // namespace kiln::codegen
