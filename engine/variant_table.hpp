#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <set>
#include <string>

#include "codegen/plan.hpp"
#include "engine/engine_state.hpp"

namespace kiln::detail {

struct LoadedFunction {
  runtime::FunctionHandle handle;
  void* bounds_fault = nullptr;          ///< Where it reports a stray index, if it checks for them.
  std::optional<int> resident_blocks{};  ///< On a multiprocessor, if the grid should fit that.
};

/// A launch whose code is loaded. The handle lives as long as the table that gave it.
struct LoadedLaunch {
  codegen::Launch launch;
  LoadedFunction function;
  /// The inputs that were passed as scalars, but that the code reads as 0-d arrays.
  std::vector<int> scalars_in_memory{};
};

/// Lowers a definition, and reads the user's headers for what they ask of its schedules.
codegen::Program lower_with_headers(EngineState& engine, const Definition& definition);

/// The variants of one kernel that are loaded on the device.
class VariantTable {
 public:
  VariantTable(EngineState& engine, const Definition& definition, const codegen::Program& program)
      : engine_(engine), definition_(definition), program_(program) {}

  /// Plans a call, and builds its variant on first use; nothing if the call has no elements. Where
  /// compiling is impossible, it makes do with a slower variant that a bundle or the cache holds.
  std::optional<LoadedLaunch> load(const codegen::BoundCall& call, const LoopOptions& loop,
                                   codegen::PlanOptions options);

  /// From the caches, or else from the compiler. It needs no device.
  std::shared_ptr<const runtime::Binary> build(const codegen::Variant& variant,
                                               runtime::Target target) const;

 private:
  struct Loaded {
    std::shared_ptr<runtime::Module> module;
    LoadedFunction function;
  };

  LoadedFunction function(const codegen::Variant& variant);
  std::optional<LoadedLaunch> load_general(codegen::BoundCall call, const LoopOptions& loop,
                                           codegen::PlanOptions options);
  void record(const codegen::Variant& variant);

  EngineState& engine_;
  const Definition& definition_;
  const codegen::Program& program_;
  std::mutex mutex_;
  std::map<std::string, Loaded> loaded_;
  std::set<std::string> recorded_;
};

}  // namespace kiln::detail
