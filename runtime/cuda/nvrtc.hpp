#pragma once

#include <nvrtc.h>

#include <filesystem>
#include <vector>

#define KILN_NVRTC_FUNCTIONS(X)                         \
  X(get_version, nvrtcVersion)                          \
  X(get_error_string, nvrtcGetErrorString)              \
  X(get_num_supported_archs, nvrtcGetNumSupportedArchs) \
  X(get_supported_archs, nvrtcGetSupportedArchs)        \
  X(create_program, nvrtcCreateProgram)                 \
  X(destroy_program, nvrtcDestroyProgram)               \
  X(add_name_expression, nvrtcAddNameExpression)        \
  X(compile_program, nvrtcCompileProgram)               \
  X(get_lowered_name, nvrtcGetLoweredName)              \
  X(get_log_size, nvrtcGetProgramLogSize)               \
  X(get_log, nvrtcGetProgramLog)                        \
  X(get_ptx_size, nvrtcGetPTXSize)                      \
  X(get_ptx, nvrtcGetPTX)                               \
  X(get_cubin_size, nvrtcGetCUBINSize)                  \
  X(get_cubin, nvrtcGetCUBIN)

namespace kiln::runtime::cuda {

/// NVRTC's library, which stays loaded for the life of the process.
struct Nvrtc {
  /// Throws an `unavailable` error if `library` is not a usable NVRTC.
  explicit Nvrtc(const std::filesystem::path& library);

  bool is_at_least(int wanted_major, int wanted_minor) const {
    return major != wanted_major ? major > wanted_major : minor >= wanted_minor;
  }

  void check(nvrtcResult result) const;

#define KILN_DECLARE(member, name) decltype(&::name) member;  // NOLINT(*-parentheses): a name.
  KILN_NVRTC_FUNCTIONS(KILN_DECLARE)
#undef KILN_DECLARE

  int major = 0;
  int minor = 0;
  std::vector<int> architectures;  ///< Oldest first.
  std::vector<std::filesystem::path> include_folders;
};

}  // namespace kiln::runtime::cuda
