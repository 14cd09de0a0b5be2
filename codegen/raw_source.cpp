#include "codegen/raw_source.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <optional>

#include "codegen/tokenizer.hpp"

namespace kiln::codegen {
namespace {

struct CodeToken : Token {
  bool is_conditional;  ///< Within an `#if`.
};

/// The tokens that are not part of a directive.
std::vector<CodeToken> code_tokens(std::string_view code) {
  const std::vector<Token> tokens = tokenize(code);
  std::vector<CodeToken> kept;
  bool in_directive = false;
  int conditionals = 0;
  for (std::size_t at = 0; at < tokens.size(); ++at) {
    if (tokens[at].starts_line) in_directive = tokens[at] == "#";
    if (!in_directive) {
      kept.push_back({tokens[at], conditionals > 0});
    } else if (at > 0 && tokens[at - 1].starts_line && !tokens[at].starts_line) {
      if (tokens[at].is_any_of({"if", "ifdef", "ifndef"})) ++conditionals;
      if (tokens[at] == "endif") --conditionals;
    }
  }
  return kept;
}

/// What comes before a `{`, back to the end of the previous declaration.
using Head = std::span<const CodeToken>;

bool has(Head head, std::string_view text) {
  return std::ranges::count(head, text, &Token::text) > 0;
}

/// The name that precedes the parameter list.
std::optional<std::string_view> function_name(Head head) {
  if (head.back() != ")") return std::nullopt;
  int depth = 0;
  for (std::size_t at = head.size() - 1; at > 0; --at) {
    if (head[at] == ")") ++depth;
    if (head[at] == "(" && --depth == 0) {
      return head[at - 1].is_identifier() ? std::optional(head[at - 1].text) : std::nullopt;
    }
  }
  return std::nullopt;
}

struct Scope {
  std::string qualifier;  ///< As "outer::inner::".
  bool is_extern_c = false;
};

Scope enter(Scope scope, Head head) {
  if (has(head, "extern")) scope.is_extern_c = has(head, "\"C\"");
  const auto keyword = std::ranges::find(head, "namespace", &Token::text);
  if (keyword == head.end()) return scope;
  for (const Token& token : Head(keyword + 1, head.end())) {
    if (token.is_identifier()) scope.qualifier.append(token.text).append("::");
  }
  return scope;
}

struct FoundKernel {
  std::string_view name;
  std::string qualifier;
  bool is_plain;
};

std::vector<FoundKernel> find_kernels(std::string_view code) {
  const std::vector<CodeToken> tokens = code_tokens(code);
  std::vector<FoundKernel> kernels;
  std::vector<Scope> scopes(1);
  auto head_start = tokens.begin();
  for (auto token = tokens.begin(); token != tokens.end(); ++token) {
    if (!token->is_any_of({"{", "}", ";"})) continue;
    const Head head(head_start, token);
    head_start = token + 1;
    if (*token == "}" && scopes.size() > 1) scopes.pop_back();
    if (*token != "{") continue;

    scopes.push_back(enter(scopes.back(), head));
    if (!has(head, "__global__") || has(head, "template")) continue;
    if (const auto name = function_name(head)) {
      const bool is_plain =
          scopes.back().is_extern_c && !token->is_conditional && !has(head, "static");
      kernels.push_back({*name, scopes.back().qualifier, is_plain});
    }
  }
  return kernels;
}

std::string_view without_byte_order_mark(std::string_view code) {
  constexpr std::string_view mark = "\xEF\xBB\xBF";
  return code.substr(code.starts_with(mark) ? mark.size() : 0);
}

std::string table_definition(std::string_view name, std::string_view kernel) {
  return fmt::format(
      "extern \"C\" {{ __device__ decltype(kiln_signature::kiln_describe({})) {}; }}\n", kernel,
      name);
}

}  // namespace

std::vector<std::string> find_plain_kernels(std::string_view code) {
  std::vector<std::string> names;
  for (const FoundKernel& kernel : find_kernels(without_byte_order_mark(code))) {
    if (kernel.is_plain) names.emplace_back(kernel.name);
  }
  std::ranges::sort(names);
  return names;
}

std::string emit_raw_source(const RawDefinition& definition, std::span<const std::string> kernels) {
  const std::string_view code = without_byte_order_mark(definition.code);
  std::string source = fmt::format(
      "#include <kiln/signature.cuh>\n#line 1 \"{}\"\n{}\n\n#line 1 \"name_expressions\"\n",
      raw_source_name, code);
  for (std::size_t index = 0; index < definition.name_expressions.size(); ++index) {
    source += table_definition(table_name(index), definition.name_expressions[index]);
  }

  source += "#line 1 \"parameter_tables\"\n";
  const std::vector<FoundKernel> found = find_kernels(code);
  for (const std::string& name : kernels) {
    const auto kernel = std::ranges::find(found, name, &FoundKernel::name);
    if (kernel != found.end() && !kernel->qualifier.empty()) {
      source += fmt::format("using {}{};\n", kernel->qualifier, name);
    }
    source += table_definition(table_name(name), "::" + name);
  }
  return source;
}

std::string table_name(std::string_view kernel) { return fmt::format("kiln_table_{}", kernel); }

std::string table_name(std::size_t name_expression) {
  return fmt::format("kiln_table_{}", name_expression);
}

}  // namespace kiln::codegen
