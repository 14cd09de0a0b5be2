#include "codegen/raw_source.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <optional>
#include <ranges>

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

/// The braces that are open at some point of the code.
class Scopes {
 public:
  /// Names a namespace, even after the code has left it. The global one is 0.
  using Namespace = std::size_t;

  struct Scope {
    Namespace space = 0;
    bool is_extern_c = false;
  };

  const Scope& current() const { return open_.back(); }

  void enter(Head head) {
    Scope scope = current();
    if (has(head, "extern")) scope.is_extern_c = has(head, "\"C\"");
    for (const Token& token :
         Head(std::ranges::find(head, "namespace", &Token::text), head.end())) {
      if (!token.is_identifier() || token == "namespace") continue;
      namespaces_.push_back({token.text, scope.space});
      scope.space = namespaces_.size() - 1;
    }
    open_.push_back(scope);
  }

  void leave() {
    if (open_.size() > 1) open_.pop_back();
  }

  /// As "outer::inner::".
  std::string qualifier(Namespace space) const {
    std::vector<std::string_view> names;
    for (; space != 0; space = namespaces_[space].outer) names.push_back(namespaces_[space].name);
    std::string text;
    for (const std::string_view name : std::views::reverse(names)) text.append(name).append("::");
    return text;
  }

 private:
  struct Nested {
    std::string_view name;
    Namespace outer = 0;
  };

  std::vector<Scope> open_{Scope{}};
  std::vector<Nested> namespaces_{Nested{}};
};

struct FoundKernel {
  Scopes::Namespace space;
  bool is_plain;
};

/// Kernels of one name are in the order of the code.
std::multimap<std::string_view, FoundKernel> find_kernels(std::string_view code, Scopes& scopes) {
  const std::vector<CodeToken> tokens = code_tokens(code);
  std::multimap<std::string_view, FoundKernel> kernels;
  auto head_start = tokens.begin();
  for (auto token = tokens.begin(); token != tokens.end(); ++token) {
    if (!token->is_any_of({"{", "}", ";"})) continue;
    const Head head(head_start, token);
    head_start = token + 1;
    if (*token == "}") scopes.leave();
    if (*token != "{") continue;

    scopes.enter(head);
    if (!has(head, "__global__") || has(head, "template")) continue;
    if (const auto name = function_name(head)) {
      const auto [space, is_extern_c] = scopes.current();
      kernels.emplace(
          *name, FoundKernel{space, is_extern_c && !token->is_conditional && !has(head, "static")});
    }
  }
  return kernels;
}

std::string table_definition(std::string_view name, std::string_view kernel) {
  return fmt::format(
      "extern \"C\" {{ __device__ decltype(kiln_signature::kiln_describe({})) {}; }}\n", kernel,
      name);
}

}  // namespace

std::vector<std::string> find_plain_kernels(std::string_view code) {
  std::vector<std::string> names;
  Scopes scopes;
  for (const auto& [name, kernel] : find_kernels(without_byte_order_mark(code), scopes)) {
    if (kernel.is_plain) names.emplace_back(name);
  }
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
  Scopes scopes;
  const auto found = find_kernels(code, scopes);
  for (const std::string& name : kernels) {
    const auto [kernel, end] = found.equal_range(name);
    if (kernel != end && kernel->second.space != 0) {
      source += fmt::format("using {}{};\n", scopes.qualifier(kernel->second.space), name);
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
