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
  line("{}", code);
  if (!closer.empty()) line("{}", closer);
  line("#line {} \"{}.cu\"", std::ranges::count(text_, '\n') + 2, kernel_name_);
}

}  // namespace kiln::codegen
