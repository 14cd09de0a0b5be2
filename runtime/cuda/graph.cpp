#include "runtime/cuda/graph.hpp"

namespace kiln::runtime::cuda {
namespace {

class CudaGraph final : public Graph {
 public:
  CudaGraph(const Context& context, CUgraphExec handle) : context_(context), handle_(handle) {}
  ~CudaGraph() override {
    context_.release([&] { driver.graph_exec_destroy(handle_); });
  }

  void launch(StreamHandle stream) override {
    check(context_.run([&] { return driver.graph_launch(handle_, native(stream)); }),
          "cannot launch the graph");
  }

 private:
  const Context& context_;
  CUgraphExec handle_;
};

struct CaptureInfo {
  cuuint64_t id = 0;
  CUgraph graph = nullptr;
};

CaptureInfo ask_about_capture(CUstream stream) {
  CaptureInfo info;
  CUstreamCaptureStatus status{};
  check(driver.stream_get_capture_info(stream, &status, &info.id, &info.graph, nullptr, nullptr),
        "cannot ask about the stream's capture");
  return info;
}

}  // namespace

CaptureStatus capture_status(const Context& context, CUstream stream) {
  return context.run([&]() -> CaptureStatus {
    CUstreamCaptureStatus status{};
    const CUresult result = driver.stream_is_capturing(stream, &status);
    if (result == CUDA_ERROR_STREAM_CAPTURE_IMPLICIT) return {CaptureState::barred};
    check(result, "cannot ask whether the stream is being captured");
    if (status == CU_STREAM_CAPTURE_STATUS_NONE) return {};
    if (status != CU_STREAM_CAPTURE_STATUS_ACTIVE) return {CaptureState::barred};
    return {CaptureState::active, ask_about_capture(stream).id};
  });
}

void give_to_capture(const Context& context, CUstream stream, std::shared_ptr<void> gift) {
  using Gift = std::shared_ptr<void>;
  context.run_beside_captures([&] {
    CUgraph graph = ask_about_capture(stream).graph;
    auto held = std::make_unique<Gift>(std::move(gift));
    CUuserObject object = nullptr;
    check(driver.user_object_create(
              &object, held.get(), [](void* given) { delete static_cast<Gift*>(given); }, 1,
              CU_USER_OBJECT_NO_DESTRUCTOR_SYNC),
          "cannot give memory to the graph");
    std::ignore = held.release();
    check(driver.graph_retain_user_object(graph, object, 1, CU_GRAPH_USER_OBJECT_MOVE),
          "cannot give memory to the graph");
  });
}

std::unique_ptr<Graph> end_capture(const Context& context, CUstream stream) {
  return context.run_beside_captures([&] {
    CUgraph graph = nullptr;
    check(driver.stream_end_capture(stream, &graph), "the capture failed");
    CUgraphExec instance = nullptr;
    const CUresult result = driver.graph_instantiate(&instance, graph, 0);
    driver.graph_destroy(graph);
    check(result, "cannot prepare the graph");
    return std::make_unique<CudaGraph>(context, instance);
  });
}

}  // namespace kiln::runtime::cuda
