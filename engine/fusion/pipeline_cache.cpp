#include "engine/fusion/pipeline_cache.hpp"

#include <fmt/format.h>

#include <utility>

#include "engine/fusion/function_state.hpp"
#include "engine/kernel_state.hpp"

namespace kiln::detail {
namespace {

std::string text_of(const Definition& definition) {
  if (const auto* map = std::get_if<ElementwiseDefinition>(&definition)) {
    return fmt::format("{};{};{};{};{};{}", map->name, map->in_params, map->out_params,
                       map->loop_prep, map->operation, map->preamble);
  }
  const auto& reduction = std::get<ReductionDefinition>(definition);
  return fmt::format("{};{};{};{};{};{}", reduction.name, reduction.in_params, reduction.out_params,
                     reduction.map_expr, reduction.post_map_expr, reduction.preamble);
}

}  // namespace

PipelineCache::PipelineCache(EngineState& engine) : engine_(engine) {}
PipelineCache::~PipelineCache() = default;

std::shared_ptr<const ExprGraph> PipelineCache::find_graph(const FunctionState& function,
                                                           std::string_view key) {
  const std::scoped_lock lock(mutex_);
  const auto entries = by_function_.find(&function);
  if (entries == by_function_.end()) return nullptr;
  const auto found = entries->second.graphs.find(key);
  return found == entries->second.graphs.end() ? nullptr : found->second;
}

void PipelineCache::add_graph(FunctionState& function, std::string_view key,
                              std::shared_ptr<const ExprGraph> graph) {
  const std::scoped_lock lock(mutex_);
  const auto [entries, is_new] = by_function_.try_emplace(&function);
  if (is_new) function.note_engine(engine_.weak_from_this());
  entries->second.graphs.emplace(key, std::move(graph));
}

const Pipeline* PipelineCache::find_pipeline(const FunctionState& function, std::string_view key) {
  const std::scoped_lock lock(mutex_);
  const auto entries = by_function_.find(&function);
  if (entries == by_function_.end()) return nullptr;
  const auto found = entries->second.pipelines.find(key);
  return found == entries->second.pipelines.end() ? nullptr : &found->second;
}

const Pipeline& PipelineCache::add_pipeline(const FunctionState& function, std::string_view key,
                                            Pipeline pipeline) {
  for (Step& step : pipeline.steps)
    step.kernel = &kernel(std::exchange(step.definition, {}), &function);
  const std::scoped_lock lock(mutex_);
  return by_function_.at(&function).pipelines.emplace(key, std::move(pipeline)).first->second;
}

KernelState& PipelineCache::kernel(const Definition& definition, const FunctionState* function) {
  const std::scoped_lock lock(mutex_);
  auto& kernel = by_function_[function].kernels[text_of(definition)];
  if (!kernel) kernel = std::make_shared<KernelState>(engine_.unowned(), definition);
  return *kernel;
}

void PipelineCache::forget(const FunctionState& function) {
  decltype(by_function_)::node_type forgotten;  // Unloads after the lock is gone.
  const std::scoped_lock lock(mutex_);
  forgotten = by_function_.extract(&function);
}

}  // namespace kiln::detail
