#include "cache/fields.hpp"

#include <charconv>

#include "cache/digest.hpp"
#include "core/fail.hpp"

namespace kiln::cache {
namespace {

/// Removes `prefix` from the front of `text`, if it is there.
bool take(std::string_view& text, std::string_view prefix) {
  if (!text.starts_with(prefix)) return false;
  text.remove_prefix(prefix.size());
  return true;
}

/// Removes "<label> <number><end>" from the front of `text`, and gives the number.
std::optional<std::size_t> take_number(std::string_view& text, std::string_view label,
                                       std::string_view end) {
  if (!take(text, label) || !take(text, " ")) return std::nullopt;
  std::size_t number = 0;
  const auto [stop, error] = std::from_chars(text.begin(), text.end(), number);
  text = {stop, text.end()};
  return error == std::errc{} && take(text, end) ? std::optional(number) : std::nullopt;
}

}  // namespace

FieldWriter& FieldWriter::field(std::string_view label, std::string_view value) {
  bytes_.append(label).append(" ").append(std::to_string(value.size())).append("\n");
  bytes_.append(value).append("\n");
  return *this;
}

FieldWriter& FieldWriter::fields(std::string_view label, std::span<const std::string> values) {
  for (const std::string& value : values) field(label, value);
  return *this;
}

std::optional<std::string_view> FieldReader::optional_field(std::string_view label) {
  std::string_view text = rest_;
  const auto size = take_number(text, label, "\n");
  if (!size || *size >= text.size() || text[*size] != '\n') return std::nullopt;
  rest_ = text.substr(*size + 1);
  return text.substr(0, *size);
}

std::string_view FieldReader::field(std::string_view label) {
  if (const auto value = optional_field(label)) return *value;
  fail(ErrorKind::file, "it lacks the field '{}'", label);
}

std::vector<std::string> FieldReader::fields(std::string_view label) {
  std::vector<std::string> values;
  while (const auto value = optional_field(label)) values.emplace_back(*value);
  return values;
}

void FieldReader::expect_end() const {
  if (!rest_.empty()) fail(ErrorKind::file, "it has an unknown field");
}

std::string Format::seal(const FieldWriter& fields) const {
  return fmt::format("{} {} {}\n{}", name, version, Digest::of(fields.bytes()).hex(),
                     fields.bytes());
}

FieldReader Format::unseal(std::string_view file) const {
  const auto found = take_number(file, name, " ");
  if (!found) fail(ErrorKind::file, "it is not a {} file", name);
  if (*found != static_cast<std::size_t>(version)) {
    fail(ErrorKind::file, "it has format version {}, and this Kiln reads version {}", *found,
         version);
  }
  const std::string_view fields = file.substr(std::min(file.size(), Digest::hex_size + 1));
  if (!file.starts_with(Digest::of(fields).hex() + '\n')) {
    fail(ErrorKind::file, "it is cut short or altered: its checksum does not match");
  }
  return FieldReader(fields);
}

}  // namespace kiln::cache
