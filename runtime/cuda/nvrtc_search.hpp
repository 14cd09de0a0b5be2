// Finds NVRTC and the toolkit's headers, without loading anything.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace kiln::runtime::cuda {

struct NvrtcSearch {
  std::filesystem::path library;  ///< Empty if there is none.
  std::string why_none;           ///< Where Kiln looked and what to install.
};

/// `chosen`, a file or its folder, is the only place looked at, unless it is empty.
NvrtcSearch find_nvrtc(const std::filesystem::path& chosen);

/// The folders of cuda_fp16.h, libcu++ and CUB, as far as they are installed.
std::vector<std::filesystem::path> find_toolkit_includes(const std::filesystem::path& library);

}  // namespace kiln::runtime::cuda
