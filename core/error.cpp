#include <fmt/format.h>

#include "core/fail.hpp"

namespace kiln {

void throw_formatted(ErrorKind kind, fmt::string_view format, fmt::format_args args) {
  throw Error(kind, fmt::vformat(format, args));
}

}  // namespace kiln
