#include "codegen/variant.hpp"

#include <fmt/format.h>
#include <kiln/dims.hpp>

#include <algorithm>
#include <bit>
#include <charconv>
#include <span>
#include <utility>

#include "codegen/schedule_rowwise.hpp"
#include "core/fail.hpp"

namespace kiln::codegen {
namespace {

constexpr std::string_view schedule_names[] = {
    "flat", "tiled", "rowwise", "rowwise_ragged", "rowwise_staged", "rows", "columns"};
constexpr std::string_view access_names[] = {"scalar", "pointer", "raw",   "raw_strided",
                                             "vector", "shifted", "splat", "strided",
                                             "gather", "staged",  "memory"};

bool is_reduction(ScheduleKind kind) { return kind >= ScheduleKind::rows; }
bool is_raw(Access access) { return access == Access::raw || access == Access::raw_strided; }

/// Takes a variant's name apart leniently. The caller compares the result with the text.
class Scanner {
 public:
  explicit Scanner(std::string_view text) : rest_(text) {}

  bool take(std::string_view expected) {
    if (!rest_.starts_with(expected)) return false;
    rest_.remove_prefix(expected.size());
    return true;
  }

  int number_after(std::string_view prefix, int otherwise) {
    if (!take(prefix)) return otherwise;
    int value = 0;
    rest_.remove_prefix(std::from_chars(rest_.data(), rest_.data() + rest_.size(), value).ptr -
                        rest_.data());
    return std::clamp(value, 0, max_rank);
  }

  std::string_view word() {
    const std::string_view found = rest_.substr(0, rest_.find_first_of(" ,:"));
    rest_.remove_prefix(found.size());
    return found;
  }

  template <typename Enum>
  Enum one_of(std::span<const std::string_view> names) {
    return static_cast<Enum>((std::ranges::find(names, word()) - names.begin()) % names.size());
  }

 private:
  std::string_view rest_;
};

Blocking scan_blocking(Scanner& scanner) {
  Blocking blocking;
  const bool general = scanner.take("general ");
  blocking.kind = scanner.one_of<ScheduleKind>(schedule_names);
  if (is_rowwise(blocking.kind)) blocking.slots = most_row_places;
  if (general) return blocking;
  const auto power_of_two = [&](std::string_view prefix) {
    return static_cast<int>(std::bit_ceil<unsigned>(scanner.number_after(prefix, 1)));
  };
  blocking.lanes = power_of_two(" ");
  blocking.slots =
      is_rowwise(blocking.kind) ? std::max(scanner.number_after("x", 1), 1) : power_of_two("x");
  blocking.kept_slots = power_of_two("x");
  blocking.rank = scanner.number_after(" rank ", 0);
  blocking.kept_rank = scanner.number_after("+", 0);
  blocking.wide = scanner.take(" wide");
  blocking.unsplit = scanner.take(" unsplit");
  blocking.folded = scanner.take(" folded");
  blocking.realigned = scanner.take(" realigned");
  return blocking;
}

/// Placeholders must agree too, or the code would see one type and load another.
bool binds(const Program& program, const Variant& variant) {
  for (int at = 0; at < program.parameter_count(); ++at) {
    const Parameter& parameter = program.parameters[at];
    const auto first = std::ranges::find(program.parameters, parameter.type, &Parameter::type);
    const DType expected =
        parameter.dtype.value_or(variant.bindings[first - program.parameters.begin()].dtype);
    if (variant.bindings[at].dtype != expected) return false;
  }
  return is_reduction(variant.blocking.kind) == program.is_reduction &&
         is_rowwise(variant.blocking.kind) == program.usage.rows;
}

}  // namespace

std::string_view name_of(ScheduleKind kind) { return schedule_names[static_cast<int>(kind)]; }
std::string_view name_of(Access access) { return access_names[static_cast<int>(access)]; }

std::string to_string(const Variant& variant) {
  const Blocking& blocking = variant.blocking;
  std::string text;
  const auto out = std::back_inserter(text);
  if (blocking.is_general()) {
    fmt::format_to(out, "general {}", name_of(blocking.kind));
  } else if (is_reduction(blocking.kind)) {
    fmt::format_to(out, "{} {}x{}x{} rank {}+{}", name_of(blocking.kind), blocking.lanes,
                   blocking.slots, blocking.kept_slots, blocking.rank, blocking.kept_rank);
  } else {
    fmt::format_to(out, "{} {}x{} rank {}", name_of(blocking.kind), blocking.lanes, blocking.slots,
                   blocking.rank);
  }
  if (blocking.wide && !blocking.is_general()) text += " wide";
  if (blocking.unsplit) text += " unsplit";
  if (blocking.folded) text += " folded";
  if (blocking.realigned) text += " realigned";
  if (variant.loop_rank > 0) fmt::format_to(out, " ndim {}", variant.loop_rank);
  if (variant.signed_i) text += " signed i";
  if (variant.wraps_threads) text += " whole blocks";

  std::string_view separator = ":";
  for (const Binding& binding : variant.bindings) {
    fmt::format_to(out, "{} {} {}", std::exchange(separator, ","), kiln::name_of(binding.dtype),
                   name_of(binding.access));
    if (is_raw(binding.access)) fmt::format_to(out, " ndim {}", binding.rank);
    if (binding.access == Access::staged) fmt::format_to(out, " by {}", binding.fetch.lanes);
    if (binding.fetch.shifted) text += " shifted";
  }
  return text;
}

Variant parse_variant(const Program& program, std::string_view text) {
  Scanner scanner(text);
  Variant variant{.blocking = scan_blocking(scanner)};
  variant.loop_rank = scanner.number_after(" ndim ", 0);
  variant.signed_i = scanner.take(" signed i");
  variant.wraps_threads = scanner.take(" whole blocks");
  while (variant.bindings.size() < program.parameters.size()) {
    Binding& binding = variant.bindings.emplace_back();
    if (!scanner.take(": ")) scanner.take(", ");
    binding.dtype = find_dtype(scanner.word()).value_or(DType{});
    scanner.take(" ");
    binding.access = scanner.one_of<Access>(access_names);
    binding.rank = scanner.number_after(" ndim ", 0);
    if (binding.access != Access::staged) continue;
    binding.fetch.lanes = std::max(scanner.number_after(" by ", 0), 1);
    binding.fetch.shifted = scanner.take(" shifted");
  }
  if (to_string(variant) != text || !binds(program, variant)) {
    fail(ErrorKind::value, "{}: '{}' names no variant of this kernel", program.name, text);
  }
  return variant;
}

}  // namespace kiln::codegen
