#pragma once

#include "engine/fusion/pipeline_cache.hpp"

namespace kiln::detail {

struct FunctionState {
  using Body = std::function<std::vector<Expr>(std::span<const Expr>, const FunctionOptions&)>;

  FunctionState(std::string title, Function::Kind category, std::optional<int> inputs, Body code)
      : name(std::move(title)), kind(category), input_count(inputs), body(std::move(code)) {}

  const std::string name;
  const Function::Kind kind;
  const std::optional<int> input_count;
  const Body body;
  std::vector<ParameterInfo> parameters;
  bool takes_ddof = false;
  /// Null for a built-in, which lasts for ever and so leaves its kernels with each engine.
  std::unique_ptr<PipelineCache> pipelines = std::make_unique<PipelineCache>();
};

}  // namespace kiln::detail
