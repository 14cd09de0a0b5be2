#include "engine/fusion/function_state.hpp"

#include "engine/engine_state.hpp"

namespace kiln::detail {

FunctionState::~FunctionState() {
  for (const auto& noted : engines_) {
    if (const auto engine = noted.lock()) engine->pipelines().forget(*this);
  }
}

void FunctionState::note_engine(std::weak_ptr<EngineState> engine) {
  const std::scoped_lock lock(mutex_);
  std::erase_if(engines_, [](const auto& noted) { return noted.expired(); });
  engines_.push_back(std::move(engine));
}

}  // namespace kiln::detail
