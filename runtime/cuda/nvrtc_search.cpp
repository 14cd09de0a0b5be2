#include "runtime/cuda/nvrtc_search.hpp"

#include <dlfcn.h>
#include <fmt/format.h>
#include <link.h>

#include <fstream>
#include <iterator>
#include <sstream>

#include "runtime/toolchain.hpp"

namespace kiln::runtime::cuda {
namespace {

namespace fs = std::filesystem;
using Folders = std::vector<fs::path>;

constexpr std::string_view library_names[] = {"libnvrtc.so.13", "libnvrtc.so.12"};

/// False, too, for a path that may not be looked at.
bool is_file(const fs::path& path) {
  std::error_code ignored;
  return fs::is_regular_file(path, ignored);
}

Folders below(const Folders& roots, std::initializer_list<const char*> children) {
  Folders folders;
  for (const fs::path& root : roots) {
    for (const char* child : children) folders.push_back(root / child);
  }
  return folders;
}

Folders toolkit_libraries(const Folders& toolkits) { return below(toolkits, {"lib64", "lib"}); }

Folders named_toolkits() {
  Folders toolkits = folders_in("CUDA_HOME");
  std::ranges::copy(folders_in("CUDA_PATH"), std::back_inserter(toolkits));
  return toolkits;
}

Folders loaded_copies() {
  Folders folders;
  dl_iterate_phdr(
      [](dl_phdr_info* object, std::size_t, void* found) {
        if (std::string_view(object->dlpi_name).find("/libnvrtc.so") != std::string_view::npos) {
          static_cast<Folders*>(found)->push_back(fs::path(object->dlpi_name).parent_path());
        }
        return 0;
      },
      &folders);
  return folders;
}

/// glibc has no call that asks its cache without loading, but the file holds whole paths.
Folders loader_cache() {
  std::ostringstream stream;
  stream << std::ifstream("/etc/ld.so.cache", std::ios::binary).rdbuf();
  const std::string_view cache = stream.view();
  Folders folders;
  for (const std::string_view name : library_names) {
    const std::size_t end = cache.find(fmt::format("/{}", name));
    if (end == std::string_view::npos) continue;
    const std::size_t begin = cache.rfind('\0', end) + 1;
    folders.emplace_back(cache.substr(begin, end - begin));
  }
  return folders;
}

/// The site-packages above the library that holds this code, or of the running program's venv.
Folders pip_wheels() {
  Folders sites;
  std::error_code error;
  if (Dl_info self{}; dladdr(static_cast<const void*>(library_names), &self)) {
    const fs::path folder = fs::absolute(self.dli_fname, error).parent_path();
    sites = {folder, folder.parent_path(), folder.parent_path().parent_path()};
  }
  const fs::path prefix = fs::read_symlink("/proc/self/exe", error).parent_path().parent_path();
  for (const auto& entry : fs::directory_iterator(prefix / "lib", error)) {
    if (entry.path().filename().string().starts_with("python3.")) {
      sites.push_back(entry.path() / "site-packages");
    }
  }
  return below(sites, {"nvidia/cu13/lib", "nvidia/cuda_nvrtc/lib"});
}

struct Place {
  std::string_view name;
  Folders (*folders)();
};

constexpr Place places[] = {
    {"CUDA_HOME and CUDA_PATH", [] { return toolkit_libraries(named_toolkits()); }},
    {"LD_LIBRARY_PATH", [] { return folders_in("LD_LIBRARY_PATH"); }},
    {"the libraries already loaded", loaded_copies},
    {"the loader's cache", loader_cache},
    {"/usr/local/cuda", [] { return toolkit_libraries({"/usr/local/cuda"}); }},
    {"NVIDIA's pip packages beside Kiln", pip_wheels},
    {KILN_BUILD_TOOLKIT, [] { return toolkit_libraries({KILN_BUILD_TOOLKIT}); }}};

/// Ubuntu 24.04 ships 12.0, which must not hide a usable copy further on.
bool is_too_old(const fs::path& library) {
  return fs::canonical(library).filename().string().starts_with("libnvrtc.so.12.0.");
}

fs::path first_library_in(const Folders& folders) {
  for (const fs::path& folder : folders) {
    for (const std::string_view name : library_names) {
      if (is_file(folder / name) && !is_too_old(folder / name)) return fs::absolute(folder / name);
    }
  }
  return {};
}

}  // namespace

NvrtcSearch find_nvrtc(const fs::path& chosen) {
  constexpr std::string_view advice =
      "Install the CUDA toolkit (12.1 or later) or run 'pip install nvidia-cuda-nvrtc', and if "
      "need be set KILN_NVRTC to the path of libnvrtc.so.13 or libnvrtc.so.12";
  if (!chosen.empty()) {
    const fs::path library = is_file(chosen) ? fs::absolute(chosen) : first_library_in({chosen});
    if (!library.empty()) return {library, ""};
    return {
        "",
        fmt::format(
            "NVRTC 12.1 or later is not at {}, which KILN_NVRTC or the engine's options name. {}",
            chosen.string(), advice)};
  }
  std::string looked;
  for (const Place& place : places) {
    const fs::path library = first_library_in(place.folders());
    if (!library.empty()) return {library, ""};
    looked += fmt::format("\n  {}", place.name);
  }
  return {"",
          fmt::format("NVRTC 12.1 or later was not found. Kiln looked in:{}\n{}", looked, advice)};
}

Folders find_toolkit_includes(const fs::path& library) {
  // The headers that came with the library suit it best. CUDA 12's pip packages each have a folder.
  std::error_code ignored;
  const fs::path root = fs::canonical(library, ignored).parent_path().parent_path();
  Folders toolkits = {root, root.parent_path() / "cuda_runtime", root.parent_path() / "cuda_cccl",
                      root.parent_path()};
  std::ranges::copy(named_toolkits(), std::back_inserter(toolkits));
  toolkits.insert(toolkits.end(), {"/usr/local/cuda", KILN_BUILD_TOOLKIT});

  const Folders candidates = below(toolkits, {"include", "include/cccl"});
  Folders includes;
  for (const char* header : {"cuda_fp16.h", "cuda/std/limits"}) {
    const auto found = std::ranges::find_if(
        candidates, [&](const fs::path& folder) { return is_file(folder / header); });
    if (found != candidates.end()) includes.push_back(*found);
  }
  return includes;
}

}  // namespace kiln::runtime::cuda
