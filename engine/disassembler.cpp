#include "engine/disassembler.hpp"

#include <unistd.h>

#include "core/fail.hpp"
#include "runtime/cpu/process.hpp"
#include "runtime/toolchain.hpp"

namespace kiln::detail {

std::string find_disassembler() {
  std::vector<std::filesystem::path> folders = runtime::folders_in("PATH");
  for (const char* variable : {"CUDA_HOME", "CUDA_PATH"}) {
    for (const auto& toolkit : runtime::folders_in(variable)) folders.push_back(toolkit / "bin");
  }
  folders.emplace_back("/usr/local/cuda/bin");
  for (const auto& folder : folders) {
    if (const auto path = folder / "nvdisasm"; access(path.c_str(), X_OK) == 0) return path;
  }
  fail(ErrorKind::unavailable,
       "showing SASS needs nvdisasm, which is not in PATH, CUDA_HOME or /usr/local/cuda. It comes "
       "with the CUDA toolkit, and with 'pip install nvidia-cuda-nvdisasm'");
}

std::string disassemble(std::string_view cubin) {
  const runtime::cpu::TempFolder folder;
  auto [succeeded, output] = runtime::cpu::run_program(
      {find_disassembler(), "--print-code", folder.write("kernel.cubin", cubin)}, folder);
  if (!succeeded) fail(ErrorKind::unavailable, "nvdisasm failed: {}", output);
  return output;
}

}  // namespace kiln::detail
