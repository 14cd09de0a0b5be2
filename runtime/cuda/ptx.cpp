#include "runtime/cuda/ptx.hpp"

#include <algorithm>
#include <set>

#include "runtime/toolchain.hpp"

namespace kiln::runtime::cuda {
namespace {

void skip(std::string_view& text, std::string_view letters) {
  text.remove_prefix(std::min(text.find_first_not_of(letters), text.size()));
}

std::string_view take_until(std::string_view& text, std::string_view letters) {
  const std::string_view taken = text.substr(0, text.find_first_of(letters));
  text.remove_prefix(taken.size());
  return taken;
}

Instruction parse_instruction(std::string_view text) {
  Instruction instruction{.text = text};
  if (text.starts_with('@')) instruction.predicate = take_until(text, " \t");
  skip(text, " \t");
  instruction.name = take_until(text, " \t;");
  skip(text, " \t");
  instruction.target = take_until(text, text.starts_with('{') ? "}" : " \t,;");
  skip(text, " \t,}");
  instruction.sources = take_until(text, ";");
  return instruction;
}

/// Inline assembly may put braces, labels and several instructions on one line.
void parse_line(std::string_view line, PtxFunction& function) {
  for (skip(line, " \t{}"); !line.empty(); skip(line, " \t{}")) {
    const std::size_t word = line.find_first_of(" \t.:");
    const bool is_label = word < line.size() && line[word] == ':';
    const std::size_t end = is_label ? word : line.find(';');
    if (end == std::string_view::npos) return;
    if (is_label) {
      function.labels.emplace(line.substr(0, end), function.instructions.size());
    } else {
      function.instructions.push_back(parse_instruction(line.substr(0, end + 1)));
    }
    line.remove_prefix(end + 1);
  }
}

bool has_operand(std::string_view list, std::string_view operand) {
  return mentions(list, {operand}) && std::ranges::count(operands_in(list), operand) > 0;
}

/// The positions of the instructions that may read what the one at `writer` leaves in `value`.
std::vector<std::size_t> readers_of(const PtxFunction& function, std::size_t writer,
                                    std::string_view value) {
  std::vector<std::size_t> readers;
  std::vector<bool> is_seen(function.instructions.size());
  for (std::vector open{writer + 1}; !open.empty();) {
    const std::size_t at = open.back();
    open.pop_back();
    if (at == is_seen.size() || is_seen[at]) continue;
    is_seen[at] = true;

    const auto& [text, predicate, name, target, sources] = function.instructions[at];
    if (has_operand(sources, value)) readers.push_back(at);
    const bool jumps = name.starts_with("bra");
    const auto& labels = function.labels;
    auto [label, end] = name.starts_with("brx") ? std::pair(labels.begin(), labels.end())
                                                : labels.equal_range(jumps ? target : "");
    for (; label != end; ++label) open.push_back(label->second);
    const bool ends = jumps || is_one_of(name, {"ret", "exit"}) || has_operand(target, value);
    if (!ends || !predicate.empty()) open.push_back(at + 1);
  }
  return readers;
}

bool is_copy(const Instruction& instruction) { return instruction.name.starts_with("mov."); }

std::set<std::string_view> sources_of_copies_and(InstructionTest is_user,
                                                 const PtxFunction& function) {
  std::set<std::string_view> sources;
  for (const Instruction& instruction : function.instructions) {
    if (!is_copy(instruction) && !is_user(instruction)) continue;
    for (const auto source : operands_in(instruction.sources)) sources.insert(source);
  }
  return sources;
}

}  // namespace

bool PtxFunction::reaches(InstructionTest is_maker, InstructionTest is_user) const {
  std::vector<std::size_t> open;
  for (std::size_t at = 0; at < instructions.size(); ++at) {
    if (is_maker(instructions[at])) open.push_back(at);
  }
  if (open.empty()) return false;

  // Most values go to neither, which spares them a walk through the function.
  const auto copied_or_used = sources_of_copies_and(is_user, *this);
  for (std::set<std::size_t> copies; !open.empty();) {
    const std::size_t writer = open.back();
    open.pop_back();
    for (const std::string_view value : operands_in(instructions[writer].target)) {
      if (!copied_or_used.contains(value)) continue;
      for (const std::size_t reader : readers_of(*this, writer, value)) {
        if (is_user(instructions[reader])) return true;
        if (is_copy(instructions[reader]) && copies.insert(reader).second) open.push_back(reader);
      }
    }
  }
  return false;
}

std::vector<PtxFunction> functions_in(std::string_view ptx) {
  std::vector<PtxFunction> functions(1);
  for (; !ptx.empty(); skip(ptx, "\n")) {
    std::string_view line = take_until(ptx, "\n");
    line = line.substr(0, line.find("//"));
    if (mentions(line, {".entry ", ".func "})) functions.emplace_back();
    parse_line(line, functions.back());
  }
  return functions;
}

std::vector<std::string_view> operands_in(std::string_view list) {
  constexpr std::string_view separators = " \t,{}";
  std::vector<std::string_view> operands;
  for (skip(list, separators); !list.empty(); skip(list, separators)) {
    operands.push_back(take_until(list, separators));
  }
  return operands;
}

}  // namespace kiln::runtime::cuda
