#include "tools/bench/graph_replay.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <functional>

#include "tools/bench/driver.hpp"

namespace kiln::bench {
namespace {

constexpr int chain = 100;
constexpr int elements = 1024;
constexpr int rounds = 51;
constexpr int replays_a_round = 20;

std::function<void()> capture_by_hand(const Engine& engine, const Array& x, const Stream& stream) {
  CUfunction function = load_by_hand(engine, R"(
    extern "C" __global__ void increment(float* x, int n) {
      const int i = blockIdx.x * blockDim.x + threadIdx.x;
      if (i < n) x[i] += 1;
    })",
                                     "increment");
  auto* const native = reinterpret_cast<CUstream>(stream.handle());
  void* data = x.data();
  int count = elements;
  void* arguments[] = {static_cast<void*>(&data), &count};
  CUgraph graph = nullptr;
  CUgraphExec instance = nullptr;
  driver<decltype(cuStreamBeginCapture)>("cuStreamBeginCapture_v2")(native,
                                                                    CU_STREAM_CAPTURE_MODE_GLOBAL);
  for (int link = 0; link < chain; ++link) {
    driver<decltype(cuLaunchKernel)>("cuLaunchKernel")(function, elements / 256, 1, 1, 256, 1, 1, 0,
                                                       native, arguments, nullptr);
  }
  driver<decltype(cuStreamEndCapture)>("cuStreamEndCapture")(native, &graph);
  driver<decltype(cuGraphInstantiateWithFlags)>("cuGraphInstantiateWithFlags")(&instance, graph, 0);
  return
      [=, launch = driver<decltype(cuGraphLaunch)>("cuGraphLaunch")] { launch(instance, native); };
}

}  // namespace

void report_graph_replay() {
  const Engine engine;
  if (!engine.device().is_gpu) throw Error(ErrorKind::unavailable, "this benchmark needs a GPU");
  const Kernel increment = engine.elementwise({"increment", "", "T x", "x += 1"});
  const Stream stream = engine.create_stream(true);
  const Array x = engine.zeros({elements}, DType::float32, &stream);
  const auto call_chain = [&](const Stream& queue) {
    for (int link = 0; link < chain; ++link) increment(x, on(queue));
  };
  const Graph graph = engine.record(call_chain);

  struct Contender {
    std::string_view name;
    std::function<void()> replay;
    std::vector<double> microseconds{};
  };
  Contender contenders[] = {{"hand-captured graph", capture_by_hand(engine, x, stream)},
                            {"kiln::Graph", [&] { graph.launch(&stream); }},
                            {"calls with no graph", [&] { call_chain(stream); }}};
  const Event start = engine.create_event();
  const Event end = engine.create_event();
  for (int round = 0; round < rounds; ++round) {
    for (Contender& contender : contenders) {
      start.record(stream);
      for (int replay = 0; replay < replays_a_round; ++replay) contender.replay();
      end.record(stream);
      contender.microseconds.push_back(1000 * end.milliseconds_since(start) /
                                       (replays_a_round * chain));
    }
  }
  if (x.index({elements - 1}).item().as<std::int64_t>() !=
      std::ssize(contenders) * rounds * replays_a_round * chain) {
    throw Error(ErrorKind::device, "some kernels did not run");
  }

  fmt::print("{}, a chain of {} kernels\n{:22}{:>12}\n", engine.device().name, chain, "",
             "µs a kernel");
  for (Contender& contender : contenders) {
    std::ranges::sort(contender.microseconds);
    fmt::print("{:22}{:12.2f}\n", contender.name, contender.microseconds[rounds / 2]);
  }
}

}  // namespace kiln::bench
