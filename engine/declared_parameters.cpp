#include <kiln/raw.hpp>

#include <algorithm>
#include <utility>

#include "codegen/tokenizer.hpp"

namespace kiln {
namespace {

using codegen::Token;
using Tokens = std::span<const Token>;

/// What follows the opening bracket in the definition of the kernel `name`.
Tokens parameter_list_of(Tokens tokens, std::string_view name) {
  bool is_kernel = false;
  for (std::size_t at = 0; at + 1 < tokens.size(); ++at) {
    if (tokens[at].is_any_of({";", "{", "}"})) is_kernel = false;
    if (tokens[at] == "__global__") is_kernel = true;
    if (is_kernel && tokens[at] == name && tokens[at + 1] == "(") return tokens.subspan(at + 2);
  }
  return {};
}

/// Nothing unless the declaration is plainly a type and then a name.
std::optional<ParameterInfo> describe(Tokens declaration) {
  if (declaration.size() < 2 || !declaration.back().is_identifier()) return std::nullopt;
  if (std::ranges::count(declaration, "#", &Token::text) != 0) return std::nullopt;
  const Tokens pointee(declaration.begin(), std::ranges::find(declaration, "*", &Token::text));
  return ParameterInfo{.name = std::string(declaration.back().text),
                       .is_written = std::ranges::count(pointee, "const", &Token::text) == 0};
}

}  // namespace

std::vector<ParameterInfo> RawModule::declared_parameters(std::string_view function) const {
  const std::vector<Token> tokens = codegen::tokenize(definition().code);
  const Tokens list = parameter_list_of(tokens, function.substr(0, function.find('<')));
  std::vector<ParameterInfo> parameters;
  std::ptrdiff_t depth = 0;
  for (auto start = list.begin(), token = start; token != list.end(); ++token) {
    if (depth == 0 && token->is_any_of({",", ")"})) {
      const auto parameter = describe({std::exchange(start, token + 1), token});
      if (!parameter) break;
      parameters.push_back(*parameter);
      if (*token == ")") return parameters;
    }
    if (token->is_any_of({"(", "<"})) ++depth;
    if (token->is_any_of({")", ">", ">>"})) depth -= std::ssize(token->text);
  }
  return {};
}

}  // namespace kiln
