#pragma once

#include <mutex>
#include <unordered_map>

#include "engine/fusion/pipeline.hpp"

namespace kiln::detail {

class EngineState;

/// Graphs by the types of a call, and pipelines by its types and the pattern of its shapes. Entries
/// stay as long as the cache. Where two threads make the same one, the first is kept.
class PipelineCache {
 public:
  PipelineCache();
  ~PipelineCache();

  std::shared_ptr<const ExprGraph> find_graph(std::string_view key);
  void add_graph(std::string_view key, std::shared_ptr<const ExprGraph> graph);

  const Pipeline* find_pipeline(std::string_view key);
  /// Gives each step its kernel, which holds on to `engine`.
  const Pipeline& add_pipeline(std::string_view key, Pipeline pipeline,
                               const std::shared_ptr<EngineState>& engine);

  /// The one kernel of that definition.
  KernelState& kernel(const Definition& definition, const std::shared_ptr<EngineState>& engine);

 private:
  struct Hash : std::hash<std::string_view> {
    using is_transparent = void;
  };
  template <typename Value>
  using Table = std::unordered_map<std::string, Value, Hash, std::equal_to<>>;

  std::mutex mutex_;
  Table<std::shared_ptr<const ExprGraph>> graphs_;
  Table<Pipeline> pipelines_;
  Table<std::unique_ptr<KernelState>> kernels_;  ///< Most patterns lead to the same few.
};

}  // namespace kiln::detail
