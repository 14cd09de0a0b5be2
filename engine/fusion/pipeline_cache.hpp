#pragma once

#include <mutex>
#include <unordered_map>

#include "engine/fusion/pipeline.hpp"

namespace kiln::detail {

class EngineState;

/// An engine's graphs by the function and types of a call, and its pipelines by those and the
/// pattern of its shapes. Entries stay until their function or the engine goes, and keep neither
/// alive. Where two threads make the same one, the first is kept.
class PipelineCache {
 public:
  explicit PipelineCache(EngineState& engine);
  ~PipelineCache();

  std::shared_ptr<const ExprGraph> find_graph(const FunctionState& function, std::string_view key);
  void add_graph(FunctionState& function, std::string_view key,
                 std::shared_ptr<const ExprGraph> graph);

  const Pipeline* find_pipeline(const FunctionState& function, std::string_view key);
  /// Gives each step its kernel. The pipeline's graph must have been added.
  const Pipeline& add_pipeline(const FunctionState& function, std::string_view key,
                               Pipeline pipeline);

  /// The one kernel of that definition, for a function or else for the engine itself.
  KernelState& kernel(const Definition& definition, const FunctionState* function = nullptr);

  void forget(const FunctionState& function);

 private:
  struct Hash : std::hash<std::string_view> {
    using is_transparent = void;
  };
  template <typename Value>
  using Table = std::unordered_map<std::string, Value, Hash, std::equal_to<>>;

  struct Entries {
    Table<std::shared_ptr<const ExprGraph>> graphs;
    Table<Pipeline> pipelines;
    /// Most patterns lead to the same few. A recorded Graph shares those that it launches.
    Table<std::shared_ptr<KernelState>> kernels;
  };

  EngineState& engine_;
  std::mutex mutex_;
  std::unordered_map<const FunctionState*, Entries> by_function_;
};

}  // namespace kiln::detail
