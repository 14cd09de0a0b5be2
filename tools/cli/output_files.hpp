#pragma once

#include <kiln/array.hpp>

#include <filesystem>
#include <span>

namespace kiln::cli {

/// The file that writing to `path` reaches, through any links.
std::filesystem::path destination_of(const std::filesystem::path& path);

struct OutputFile {
  std::filesystem::path destination;
  Array array;  ///< C-ordered, in host memory.
};

/// Saves every array as a .npy file, or else throws and leaves every file as it was.
void save_all(std::span<const OutputFile> outputs);

}  // namespace kiln::cli
