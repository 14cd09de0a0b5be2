#include <fmt/format.h>

#include <algorithm>

#include "core/fail.hpp"

namespace kiln {

void throw_formatted(ErrorKind kind, fmt::string_view format, fmt::format_args args) {
  // A null character in the user's text would end what() early.
  std::string message = fmt::vformat(format, args);
  std::ranges::replace(message, '\0', '?');
  throw Error(kind, message);
}

}  // namespace kiln
