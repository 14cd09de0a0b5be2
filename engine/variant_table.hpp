#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <string>

#include "codegen/variant.hpp"
#include "engine/engine_state.hpp"

namespace kiln::detail {

/// The variants of one kernel that are loaded on the device.
class VariantTable {
 public:
  VariantTable(EngineState& engine, const codegen::Program& program)
      : engine_(engine), program_(program) {}

  /// Builds and loads the variant on first use. The handle lives as long as the table.
  runtime::FunctionHandle function(const codegen::Variant& variant);

  /// From the caches, or else from the compiler. It needs no device.
  std::shared_ptr<const runtime::Binary> build(const codegen::Variant& variant,
                                               runtime::Target target) const;

 private:
  struct Loaded {
    std::shared_ptr<runtime::Module> module;
    runtime::FunctionHandle function;
  };

  EngineState& engine_;
  const codegen::Program& program_;
  std::mutex mutex_;
  std::map<std::string, Loaded> loaded_;
};

}  // namespace kiln::detail
