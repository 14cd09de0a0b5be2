#include "runtime/cuda/nvrtc.hpp"

#include <dlfcn.h>
#include <fmt/format.h>

#include "core/fail.hpp"
#include "runtime/cuda/nvrtc_search.hpp"

namespace kiln::runtime::cuda {

Nvrtc::Nvrtc(const std::filesystem::path& library)
    : include_folders(find_toolkit_includes(library)) {
  void* handle = dlopen(library.c_str(), RTLD_LAZY | RTLD_LOCAL);
  if (!handle) fail(ErrorKind::unavailable, "cannot load NVRTC: {}", dlerror());
  const auto fetch = [&](const char* name) {
    void* address = dlsym(handle, name);
    if (!address) {
      fail(ErrorKind::unavailable, "{} is not NVRTC 12.1 or later: it lacks {}", library.string(),
           name);
    }
    return address;
  };
#define KILN_FETCH(member, name) member = reinterpret_cast<decltype(member)>(fetch(#name));
  KILN_NVRTC_FUNCTIONS(KILN_FETCH)
#undef KILN_FETCH

  check(get_version(&major, &minor));
  if (!is_at_least(12, 1)) {
    fail(ErrorKind::unavailable, "{} is NVRTC {}.{}; install 12.1 or later", library.string(),
         major, minor);
  }
  // NVRTC opens this by its bare name, which fails off the loader's path unless it is loaded.
  const auto builtins = std::filesystem::canonical(library).replace_filename(
      fmt::format("libnvrtc-builtins.so.{}.{}", major, minor));
  dlopen(builtins.c_str(), RTLD_LAZY | RTLD_LOCAL);

  int count = 0;
  check(get_num_supported_archs(&count));
  architectures.resize(count);
  check(get_supported_archs(architectures.data()));
}

void Nvrtc::check(nvrtcResult result) const {
  if (result == NVRTC_SUCCESS) return;
  fail(ErrorKind::compile, "NVRTC failed: {}", get_error_string(result));
}

}  // namespace kiln::runtime::cuda
