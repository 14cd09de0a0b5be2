#include "codegen/source_writer.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace kiln::codegen {

void SourceWriter::append(fmt::string_view format, fmt::format_args args) {
  fmt::vformat_to(std::back_inserter(text_), format, args);
  text_ += '\n';
}

void SourceWriter::user_code(std::string_view field, std::string_view code,
                             std::string_view closer) {
  line("#line 1 \"{}.{}\"", kernel_name_, field);
  // A comment, a directive or a backslash at the end would swallow what follows on its line.
  const std::string_view trimmed = code.substr(0, code.find_last_not_of(" \n") + 1);
  const bool ends_plainly = trimmed.find_first_of("#\\") == std::string_view::npos &&
                            trimmed.find("//") == std::string_view::npos;
  if (closer == ";" && ends_plainly) {
    line("{}{}", trimmed, trimmed.ends_with(';') ? "" : ";");
  } else {
    line("{}", code);
    if (!closer.empty()) line("{}", closer);
  }
  line("#line {} \"{}.cu\"", std::ranges::count(text_, '\n') + 2, kernel_name_);
}

}  // namespace kiln::codegen
