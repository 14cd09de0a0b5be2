// NumPy's .npy files, in format versions 1 to 3. Failures are file errors that name the path.
#pragma once

#include <kiln/array.hpp>

#include <filesystem>
#include <span>

namespace kiln::cli {

/// An array in host memory, in the host's byte order.
Array load_npy(const std::filesystem::path& path);

struct NpyOutput {
  std::filesystem::path path;
  Array array;  ///< C-ordered, in host memory.
};

/// Replaces no file until every one has been written in full.
void save_npy(std::span<const NpyOutput> outputs);

}  // namespace kiln::cli
