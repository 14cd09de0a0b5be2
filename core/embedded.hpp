#pragma once

#include <span>
#include <string_view>

namespace kiln {

struct EmbeddedFile {
  std::string_view path;
  std::string_view text;
};

/// Files compiled into the library by kiln_embed() in CMake.
struct EmbeddedFiles {
  std::span<const EmbeddedFile> files;
  std::string_view digest;
};

}  // namespace kiln
