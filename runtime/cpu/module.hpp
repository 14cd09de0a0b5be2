#pragma once

#include <map>

#include "runtime/cpu/block_runner.hpp"
#include "runtime/device.hpp"

namespace kiln::runtime::cpu {

/// A shared object from the host's compiler.
class CpuModule final : public Module {
 public:
  explicit CpuModule(std::string_view image);

  std::optional<FunctionHandle> function(const std::string& name) override;
  std::optional<Global> global(const std::string& name) override;

 private:
  struct Unload {
    void operator()(void* library) const;
  };

  std::unique_ptr<void, Unload> library_;
  std::map<std::string, Global> globals_;
  std::map<std::string, Kernel> kernels_;
};

}  // namespace kiln::runtime::cpu
