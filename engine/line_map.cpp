#include "engine/line_map.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>

#include "codegen/tokenizer.hpp"

namespace kiln::detail {
namespace {

using codegen::Token;
using codegen::TokenKind;

std::vector<std::string_view> split_lines(std::string_view text) {
  std::vector<std::string_view> lines;
  while (!text.empty()) {
    lines.push_back(text.substr(0, text.find('\n')));
    text.remove_prefix(std::min(lines.back().size() + 1, text.size()));
  }
  return lines;
}

std::string_view trimmed(std::string_view text) {
  text.remove_prefix(std::min(text.find_first_not_of(" \t"), text.size()));
  return text.substr(0, text.find_last_not_of(" \t\r") + 1);
}

/// The numbers of a directive, if `line` is that directive.
std::vector<int> operands_of(std::string_view directive, std::string_view line) {
  std::vector<int> numbers;
  const std::vector<Token> tokens = codegen::tokenize(line);
  if (tokens.size() < 2 || tokens[0] != "." || tokens[1] != directive) return numbers;
  for (const Token& token : tokens) {
    if (token.kind != TokenKind::number) continue;
    std::from_chars(token.text.begin(), token.text.end(), numbers.emplace_back());
  }
  return numbers;
}

/// A literal such as 0.5 that is an operand of arithmetic, with no cast before it.
std::optional<std::string_view> double_operand_in(std::string_view line) {
  const std::vector<Token> tokens = codegen::tokenize(line);
  const auto is_operator = [&](std::size_t at) {
    return at < tokens.size() && tokens[at].is_any_of({"+", "-", "*", "/", "+=", "-=", "*=", "/="});
  };
  for (std::size_t at = 0; at < tokens.size(); ++at) {
    const std::string_view text = tokens[at].text;
    const bool is_double = tokens[at].kind == TokenKind::number &&
                           text.find_first_of(".eE") != std::string_view::npos &&
                           text.find_first_of("xXfF") == std::string_view::npos;
    const bool is_cast = at > 0 && tokens[at - 1] == ")";
    if (is_double && !is_cast && (is_operator(at - 1) || is_operator(at + 1))) return text;
  }
  return std::nullopt;
}

/// Whether the line asks for float64 by name, or passes a float to printf, which widens it.
bool means_float64(std::string_view line) {
  return std::ranges::any_of(codegen::tokenize(line), [](const Token& token) {
    return token.is_any_of({"double", "float64", "printf"});
  });
}

}  // namespace

LineMap::LineMap(std::string_view ptx, const Strings& strings) {
  const std::vector<std::string_view> lines = split_lines(ptx);

  // .file 2 "<the compiler's working directory>/saxpy.operation"
  std::map<int, std::pair<std::string_view, std::vector<std::string_view>>> files;
  for (const std::string_view line : lines) {
    const std::vector<int> file = operands_of("file", line);
    if (file.empty()) continue;
    for (const auto& [name, text] : strings) {
      if (line.find('/' + name + '"') != std::string_view::npos)
        files[file[0]] = {name, split_lines(text)};
    }
  }

  // .loc <file> <line> <column>[, function_name <label>, inlined_at <file> <line> <column>]
  using Place = std::array<int, 3>;
  std::map<Place, std::optional<UserLine>> origins;
  std::optional<UserLine> origin;
  for (const std::string_view line : lines) {
    const std::vector<int> at = operands_of("loc", line);
    if (at.size() < 3) {
      if (trimmed(line).starts_with(".file")) break;  // Only debug sections follow.
      lines_.push_back({line, origin});
      continue;
    }
    if (const auto file = files.find(at[0]); file != files.end()) {
      const auto& [name, texts] = file->second;
      if (at[1] < 1 || at[1] > std::ssize(texts)) continue;
      origin = UserLine{name, at[1], trimmed(texts[at[1] - 1])};
    } else {
      origin = at.size() < 6 ? std::nullopt : origins[{at.end()[-3], at.end()[-2], at.back()}];
    }
    origins[{at[0], at[1], at[2]}] = origin;
  }
}

std::string LineMap::interleaved() const {
  constexpr std::size_t longest_shown = 200;  // A line is repeated wherever the code returns to it.
  std::string ptx;
  std::optional<UserLine> shown;
  for (const auto& [text, origin] : lines_) {
    if (origin != shown && text.ends_with(';')) {
      ptx += origin ? fmt::format("// {}({}): {}\n", origin->file, origin->number,
                                  origin->text.substr(0, longest_shown))
                    : "// Kiln's own code\n";
      shown = origin;
    }
    ptx.append(text).append("\n");
  }
  return ptx;
}

std::vector<Finding> LineMap::find_float64() const {
  struct Evidence {
    bool computes = false;
    bool widens = false;
  };
  std::map<UserLine, Evidence> by_line;
  for (const auto& [text, origin] : lines_) {
    if (!origin) continue;
    Evidence& evidence = by_line[*origin];
    evidence.computes |= text.find(".f64") != std::string_view::npos;
    evidence.widens |= text.find(".f64.f32") != std::string_view::npos;
  }

  std::vector<Finding> findings;
  for (const auto& [line, evidence] : by_line) {
    const auto literal = double_operand_in(line.text);
    // Float64 alone proves nothing: sinf and its like use some for huge arguments.
    if ((!literal && !evidence.widens) || means_float64(line.text)) continue;
    std::string message = evidence.computes
                              ? "float64 arithmetic in a kernel that has no float64 operand"
                              : "float64 arithmetic, which the compiler could narrow this time";
    if (literal) message += fmt::format("; {0} is a double, and {0}f a float", *literal);
    findings.push_back({evidence.computes ? "float64" : "float64_narrowed", message,
                        std::string(line.file), line.number, std::string(line.text)});
  }
  return findings;
}

}  // namespace kiln::detail
