#include "engine/access.hpp"
#include "engine/capture.hpp"
#include "engine/engine_state.hpp"
#include "engine/storage.hpp"

namespace kiln {

class detail::GraphState {
 public:
  explicit GraphState(StreamState& stream)
      : engine(stream.engine().shared_from_this()),
        capture(Capture::end_recording(stream)),
        graph(engine->device().end_capture(stream.handle())) {}

  const std::shared_ptr<EngineState> engine;
  const std::shared_ptr<Capture> capture;
  const std::unique_ptr<runtime::Graph> graph;
};

void Stream::begin_capture() const { detail::Capture::begin_recording(*state_); }

Graph Stream::end_capture() const {
  return detail::Access::make<Graph>(std::make_shared<detail::GraphState>(*state_));
}

bool Stream::is_capturing() const {
  return !state_->is_default() && state_->capture_status().state != runtime::CaptureState::none;
}

Graph Engine::record(const std::function<void(const Stream&)>& calls) const {
  const Stream stream = create_stream(/*non_blocking=*/true);
  stream.begin_capture();
  try {
    calls(stream);
  } catch (...) {
    try {
      stream.end_capture();
    } catch (const Error&) {  // NOLINT(bugprone-empty-catch): the first failure is the cause.
    }
    throw;
  }
  return stream.end_capture();
}

void Graph::launch(const Stream* stream) const {
  detail::StreamState& queue = state_->engine->stream(stream);
  detail::refuse_in_capture(queue, "launch a graph");
  for (const auto& storage : state_->capture->used()) storage->use_on(queue);
  state_->graph->launch(queue.handle());
}

}  // namespace kiln
