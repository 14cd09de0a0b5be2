#pragma once

#include "engine/fusion/pipeline_cache.hpp"

namespace kiln::detail {

struct FunctionState {
  using Body = std::function<std::vector<Expr>(std::span<const Expr>, const FunctionOptions&)>;

  FunctionState(std::string title, Function::Kind category, std::optional<int> inputs, Body code)
      : name(std::move(title)), kind(category), input_count(inputs), body(std::move(code)) {}
  ~FunctionState();

  /// That engine has pipelines of this function, and must forget them when it goes.
  void note_engine(std::weak_ptr<EngineState> engine);

  const std::string name;
  const Function::Kind kind;
  const std::optional<int> input_count;
  const Body body;
  std::vector<ParameterInfo> parameters;
  bool takes_dtype = kind == Function::Kind::ufunc;
  bool takes_ddof = false;

 private:
  std::mutex mutex_;
  std::vector<std::weak_ptr<EngineState>> engines_;
};

}  // namespace kiln::detail
