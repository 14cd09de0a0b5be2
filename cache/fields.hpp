// The one encoding of keys, entries and bundles: a run of "<label> <length>\n<bytes>\n". Each field
// states its length, so no two lists of fields give the same bytes.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace kiln::cache {

class FieldWriter {
 public:
  FieldWriter& field(std::string_view label, std::string_view value);
  FieldWriter& fields(std::string_view label, std::span<const std::string> values);

  const std::string& bytes() const { return bytes_; }

 private:
  std::string bytes_;
};

/// Takes fields in the order in which they were written. Its results are views of `bytes`.
class FieldReader {
 public:
  explicit FieldReader(std::string_view bytes) : rest_(bytes) {}

  /// The next field, if it is whole and has this label.
  std::optional<std::string_view> optional_field(std::string_view label);
  /// The same, but throws a file error if it is not.
  std::string_view field(std::string_view label);
  std::vector<std::string> fields(std::string_view label);

  /// Throws a file error if anything is left unread.
  void expect_end() const;

 private:
  std::string_view rest_;
};

/// A kind of file. Its first line is "<name> <version> <checksum of all that follows>".
struct Format {
  std::string_view name;
  int version;

  std::string seal(const FieldWriter& fields) const;
  /// Throws a file error that says what is wrong with `file`.
  FieldReader unseal(std::string_view file) const;
};

}  // namespace kiln::cache
