#include "runtime/cuda/negated_extremes.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>
#include <vector>

#include "runtime/toolchain.hpp"

namespace kiln::runtime::cuda {
namespace {

/// An instruction's name, then its operands.
std::vector<std::string_view> words_of(std::string_view line) {
  constexpr std::string_view separators = " \t\n,;";
  std::vector<std::string_view> words;
  for (auto at = line.find_first_not_of(separators); at != std::string_view::npos;) {
    const auto end = line.find_first_of(separators, at);
    words.push_back(line.substr(at, end - at));
    at = line.find_first_not_of(separators, end);
  }
  return words;
}

}  // namespace

std::optional<std::string> protect_negated_extremes(std::string_view ptx) {
  if (!mentions(ptx, {"neg.s32", "neg.s16"})) return std::nullopt;
  std::string rewritten;
  std::set<std::string_view> negated;
  bool is_at_risk = false;
  while (!ptx.empty()) {
    const std::string_view line = ptx.substr(0, std::min(ptx.find('\n'), ptx.size() - 1) + 1);
    ptx.remove_prefix(line.size());
    // Each function reuses the registers' names.
    if (mentions(line, {".entry ", ".func "})) negated.clear();

    const std::vector<std::string_view> words = words_of(line);
    if (words.size() == 3 && is_one_of(words[0], {"neg.s32", "neg.s16"})) {
      negated.insert(words[1]);
      rewritten += fmt::format("\tnot.b{0} \t{1}, {2};\n\tadd.s{0} \t{1}, {1}, 1;\n",
                               words[0].substr(5), words[1], words[2]);
      continue;
    }
    if (words.size() == 3 && words[0].starts_with("mov.") && negated.contains(words[2])) {
      negated.insert(words[1]);
    }
    if (words.size() == 4 && is_one_of(words[0], {"min.s32", "max.s32", "min.s16", "max.s16"})) {
      is_at_risk |= negated.contains(words[2]) || negated.contains(words[3]);
    }
    rewritten += line;
  }
  return is_at_risk ? std::optional(std::move(rewritten)) : std::nullopt;
}

}  // namespace kiln::runtime::cuda
