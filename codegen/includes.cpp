#include "codegen/includes.hpp"

#include <algorithm>

#include "codegen/device_headers.hpp"
#include "codegen/tokenizer.hpp"

namespace kiln::codegen {

bool Include::is_known() const {
  if (spelling.empty()) return false;
  for (const std::string_view family : {"cuda/", "cub/", "thrust/", "cooperative_groups"}) {
    if (name().starts_with(family)) return true;
  }
  for (const std::string_view header : {"cuda_fp16.h", "cuda_bf16.h", "cuda_fp8.h", "cuComplex.h",
                                        "cuda_runtime.h", "math_constants.h", "mma.h"}) {
    if (name() == header) return true;
  }
  return std::ranges::any_of(device_headers().files, [&](const EmbeddedFile& file) {
    return file.path == name() ||
           (file.path.starts_with("nvrtc/") && file.path.substr(6) == name());
  });
}

std::vector<Include> find_includes(std::string_view text) {
  std::vector<Include> includes;
  if (text.find("include") == std::string_view::npos) return includes;
  const std::vector<Token> tokens = tokenize(text);
  const char* read_up_to = text.begin();
  for (std::size_t at = 0; at + 2 < tokens.size(); ++at) {
    const bool is_directive = tokens[at].starts_line && tokens[at] == "#" &&
                              tokens[at + 1].is_any_of({"include", "include_next"});
    const bool is_test = tokens[at] == "__has_include" && tokens[at + 1] == "(";
    if ((!is_directive && !is_test) || tokens[at].text.begin() < read_up_to) continue;

    Include& include = includes.emplace_back();
    const std::string_view rest(tokens[at + 2].text.begin(), text.end());
    if (tokens[at + 1] == "include_next" || (rest[0] != '"' && rest[0] != '<')) continue;
    const std::size_t end = rest.find_first_of(rest[0] == '<' ? ">\n" : "\"\n", 1);
    read_up_to = rest.begin() + std::min(end, rest.size());
    if (end != std::string_view::npos && rest[end] != '\n') include = {rest.substr(0, end + 1)};
  }
  return includes;
}

}  // namespace kiln::codegen
