#pragma once

#include <kiln/kernel.hpp>

#include "codegen/program.hpp"
#include "engine/derived_kernels.hpp"
#include "engine/variant_table.hpp"

namespace kiln::detail {

class KernelState : public std::enable_shared_from_this<KernelState> {
 public:
  KernelState(std::shared_ptr<EngineState> owner, Definition written);

  /// The kernels that do this one's work in parts, which `make` gives the first time for each key.
  const DerivedKernels& derived(const std::string& key,
                                const std::function<DerivedKernels()>& make);

  /// As Kernel::plan, with the blocks that a multiprocessor holds if they are known.
  Plan plan(std::span<const ArgumentSpec> arguments, const CallOptions& options,
            std::string_view arch, std::optional<int> resident_blocks) const;

  const std::shared_ptr<EngineState> engine;
  const std::uint64_t id;  ///< Unlike the address, never reused.
  const Definition definition;
  const codegen::Program program;
  const std::vector<ParameterInfo> parameters;
  VariantTable variants;

 private:
  std::mutex mutex_;
  std::map<std::string, DerivedKernels> derived_;
};

}  // namespace kiln::detail
