#include "tests/runtime/rig.hpp"

#include <cstdlib>

namespace kiln::test {
namespace {

std::string variable(const char* name) {
  const char* value = std::getenv(name);
  return value ? value : "";
}

}  // namespace

Rig& cpu_rig() {
  static Rig rig{runtime::open_cpu_device(), runtime::make_host_compiler(variable("KILN_CXX"))};
  return rig;
}

const runtime::Compiler& nvrtc() {
  static const auto compiler = runtime::make_nvrtc_compiler(variable("KILN_NVRTC"));
  return *compiler;
}

Rig* gpu_rig() {
  if (variable("KILN_DEVICE") == "cpu" || runtime::find_gpus().count == 0) return nullptr;
  static Rig rig{runtime::open_cuda_device(0),
                 runtime::make_nvrtc_compiler(variable("KILN_NVRTC"))};
  return &rig;
}

Rig& each_rig() {
  std::vector<Rig*> rigs = {&cpu_rig()};
  if (Rig* gpu = gpu_rig()) rigs.push_back(gpu);
  Rig& rig = *GENERATE_COPY(from_range(rigs));
  UNSCOPED_INFO("device: " << rig.device->properties().name);
  return rig;
}

ScopedVariable::ScopedVariable(const char* name, const std::string& value) : name_(name) {
  if (const char* before = std::getenv(name)) before_ = before;
  setenv(name, value.c_str(), 1);
}

ScopedVariable::~ScopedVariable() {
  if (before_) {
    setenv(name_, before_->c_str(), 1);
  } else {
    unsetenv(name_);
  }
}

}  // namespace kiln::test
