// NumPy's .npy files, in format versions 1 to 3.
#pragma once

#include <kiln/array.hpp>

#include <filesystem>
#include <iosfwd>

namespace kiln::cli {

/// An array in host memory, in the host's byte order.
Array read_npy(std::istream& in);

/// Failures are file errors that name the path.
Array load_npy(const std::filesystem::path& path);

/// `array` is C-ordered, in host memory.
void write_npy(std::ostream& out, const Array& array);

}  // namespace kiln::cli
