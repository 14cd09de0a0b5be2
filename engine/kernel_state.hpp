#pragma once

#include <kiln/kernel.hpp>

#include "codegen/program.hpp"
#include "engine/variant_table.hpp"

namespace kiln::detail {

class KernelState {
 public:
  KernelState(std::shared_ptr<EngineState> owner, Definition written);

  const std::shared_ptr<EngineState> engine;
  const std::uint64_t id;  ///< Unlike the address, never reused.
  const Definition definition;
  const codegen::Program program;
  const std::vector<ParameterInfo> parameters;
  VariantTable variants;
};

}  // namespace kiln::detail
