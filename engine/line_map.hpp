#pragma once

#include <kiln/inspect.hpp>

#include <map>
#include <span>
#include <string>
#include <vector>

namespace kiln::detail {

/// Ties each instruction of PTX that was compiled with line information to the user's line that it
/// came from, through any inlined calls.
class LineMap {
 public:
  /// The user's strings, under the names that `#line` gives them in the generated source.
  using Strings = std::map<std::string, std::string>;

  /// It views `ptx` and `strings`.
  LineMap(std::string_view ptx, const Strings& strings);

  /// The PTX with the user's lines, as comments, in place of the line information.
  std::string interleaved() const;

  /// The lines that compute in float64, or only escape it by the compiler's grace.
  std::vector<Finding> find_float64() const;

 private:
  struct UserLine {
    std::string_view file;
    int number;
    std::string_view text;

    auto place() const { return std::pair(file, number); }
    bool operator==(const UserLine& other) const { return place() == other.place(); }
    auto operator<=>(const UserLine& other) const { return place() <=> other.place(); }
  };

  struct PtxLine {
    std::string_view text;
    std::optional<UserLine> origin;
  };

  std::vector<PtxLine> lines_;  ///< All but the line information.
};

}  // namespace kiln::detail
