#include "codegen/parameters.hpp"

#include <algorithm>
#include <utility>

#include "codegen/dialect.hpp"
#include "codegen/tokenizer.hpp"
#include "core/limits.hpp"

namespace kiln::codegen {
namespace {

using Words = std::vector<std::string_view>;

struct Declaration {
  std::string_view text;
  Words words;
};

std::vector<Declaration> split_declarations(std::string_view list) {
  limits::code.check(list.size());
  std::vector<Declaration> declarations;
  bool fresh = true;
  for (const Token& token : tokenize(list)) {
    if (token == ",") {
      if (fresh) fail(ErrorKind::value, "the parameter list '{}' has an empty entry", list);
      fresh = true;
      continue;
    }
    if (std::exchange(fresh, false)) declarations.push_back({token.text, {}});
    Declaration& declaration = declarations.back();
    declaration.text = {declaration.text.begin(), token.text.end()};
    declaration.words.push_back(token.text);
  }
  return declarations;
}

std::optional<DType> find_c_integer(const Words& words) {
  const auto count = [&](std::string_view word) { return std::ranges::count(words, word); };
  const auto known = count("signed") + count("unsigned") + count("char") + count("short") +
                     count("int") + count("long");
  if (words.empty() || known != std::ssize(words)) return std::nullopt;
  std::size_t size = 4;
  if (count("char") > 0) size = 1;
  if (count("short") > 0) size = 2;
  if (count("long") > 0) size = 8;
  return find_dtype(count("unsigned") > 0 ? DTypeKind::unsigned_integer : DTypeKind::signed_integer,
                    size);
}

std::string_view without_namespaces(std::string_view type) {
  for (auto end = type.find("::"); end != std::string_view::npos; end = type.find("::")) {
    if (end > 0 && !is_identifier(type.substr(0, end))) break;
    type.remove_prefix(end + 2);
  }
  return type;
}

/// `spelling` has no spaces, and no namespace.
std::optional<DType> find_c_type_name(std::string_view spelling) {
  for (const DTypeInfo& entry : all_dtypes) {
    if (spelling == without_namespaces(c_type_of(entry.dtype))) return entry.dtype;
  }
  constexpr std::pair<std::string_view, DType> aliases[] = {
      {"size_t", DType::uint64},  {"ptrdiff_t", DType::int64},        {"half", DType::float16},
      {"__half", DType::float16}, {"__nv_bfloat16", DType::bfloat16},
  };
  for (const auto& [alias, dtype] : aliases) {
    if (spelling == alias) return dtype;
  }
  const bool fixed_width = spelling.ends_with("_t") && spelling.find("int") <= 1;
  return fixed_width ? find_dtype(spelling.substr(0, spelling.size() - 2)) : std::nullopt;
}

Parameter parse_c_declaration(const Declaration& declaration) {
  Words words = declaration.words;
  const auto first_star = std::ranges::find(words, "*");
  const bool is_const = std::find(words.begin(), first_star, "const") != first_star;
  const auto indirections = std::erase(words, "*") + std::erase(words, "[");
  for (const std::string_view ignored : {"]", "const", "__restrict__", "__restrict"}) {
    std::erase(words, ignored);
  }
  if (words.size() < 2 || indirections > 1 || !is_identifier(words.back())) {
    fail(ErrorKind::value, "'{}' is not a declaration such as 'float a' or 'const float *x'",
         declaration.text);
  }

  Parameter parameter{.name = std::string(words.back()),
                      .passing = indirections == 1 ? Passing::pointer : Passing::scalar,
                      .is_written = indirections == 1 && !is_const};
  words.pop_back();
  parameter.dtype = find_c_integer(words);
  const std::string_view separator = parameter.dtype ? " " : "";
  for (const std::string_view word : words) {
    (parameter.type += parameter.type.empty() ? "" : separator) += word;
  }
  if (!parameter.dtype) parameter.dtype = find_c_type_name(without_namespaces(parameter.type));
  if (!parameter.dtype) {
    fail(ErrorKind::type, "parameter '{}' has the type '{}', which matches no dtype",
         parameter.name, parameter.type);
  }
  return parameter;
}

}  // namespace

std::vector<Parameter> parse_parameters(std::string_view list, bool outputs) {
  std::vector<Parameter> parameters;
  for (const auto& [text, words] : split_declarations(list)) {
    const bool is_raw = words.size() == 3 && words[0] == "raw";
    if ((words.size() != 2 && !is_raw) || !std::ranges::all_of(words, is_identifier)) {
      fail(ErrorKind::value, "'{}' is not a parameter such as 'T x' or 'raw float32 x'", text);
    }
    const std::string_view type = words[words.size() - 2];
    Parameter parameter{.name = std::string(words.back()),
                        .type = std::string(type),
                        .passing = is_raw ? Passing::raw : Passing::plain,
                        .is_output = outputs,
                        .is_written = outputs};
    if (type.size() > 1) {
      parameter.dtype = find_dtype(type);
      if (!parameter.dtype) {
        fail(ErrorKind::type,
             "parameter '{}' has the type '{}', which is neither a dtype nor a one-letter "
             "placeholder",
             parameter.name, type);
      }
      parameter.type = c_type_of(*parameter.dtype);
    }
    parameters.push_back(std::move(parameter));
  }
  return parameters;
}

std::vector<Parameter> parse_c_parameters(std::string_view list) {
  std::vector<Parameter> parameters;
  for (const Declaration& declaration : split_declarations(list)) {
    parameters.push_back(parse_c_declaration(declaration));
  }
  return parameters;
}

}  // namespace kiln::codegen
