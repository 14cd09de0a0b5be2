#include "engine/fusion/pipeline_cache.hpp"

#include <fmt/format.h>

#include <utility>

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

PipelineCache::PipelineCache() = default;
PipelineCache::~PipelineCache() = default;

std::shared_ptr<const ExprGraph> PipelineCache::find_graph(std::string_view key) {
  const std::scoped_lock lock(mutex_);
  const auto found = graphs_.find(key);
  return found == graphs_.end() ? nullptr : found->second;
}

void PipelineCache::add_graph(std::string_view key, std::shared_ptr<const ExprGraph> graph) {
  const std::scoped_lock lock(mutex_);
  graphs_.emplace(key, std::move(graph));
}

const Pipeline* PipelineCache::find_pipeline(std::string_view key) {
  const std::scoped_lock lock(mutex_);
  const auto found = pipelines_.find(key);
  return found == pipelines_.end() ? nullptr : &found->second;
}

const Pipeline& PipelineCache::add_pipeline(std::string_view key, Pipeline pipeline,
                                            const std::shared_ptr<EngineState>& engine) {
  for (Step& step : pipeline.steps)
    step.kernel = &kernel(std::exchange(step.definition, {}), engine);
  const std::scoped_lock lock(mutex_);
  return pipelines_.emplace(key, std::move(pipeline)).first->second;
}

KernelState& PipelineCache::kernel(const Definition& definition,
                                   const std::shared_ptr<EngineState>& engine) {
  const std::scoped_lock lock(mutex_);
  auto& kernel = kernels_[fmt::format("{} {}", fmt::ptr(engine.get()), text_of(definition))];
  if (!kernel) kernel = std::make_unique<KernelState>(engine, definition);
  return *kernel;
}

}  // namespace kiln::detail
