// Kiln's graphs, and Kiln's calls in the host's.
#include <fmt/format.h>
#include <unistd.h>

#include "tests/embedding/host.hpp"

namespace kiln::test {
namespace {

using Ints = std::vector<int>;

/// A kernel that no earlier test has loaded.
Kernel new_adder(int amount) { return map_kernel("T x", "T y", fmt::format("y = x + {}", amount)); }

TEST_CASE("a graph runs nothing until it is launched, and then reads its arrays anew") {
  const Array x = engine().upload(Ints(split_size, 1));
  const Array total = engine().zeros({}, DType::int32);
  const Graph graph = engine().record([&](const Stream& stream) {
    CHECK(stream.is_capturing());
    const Array shifted = new_adder(11)(x, on(stream)).copy(&stream);
    engine().reduction(sum_definition())(shifted, total, on(stream));
  });
  CHECK(total.item().as<int>() == 0);

  // The temporaries and the kernels are the graph's: nothing that follows may take their place.
  engine().synchronize();
  const Array bystander = engine().upload(Ints(split_size, -5));
  graph.launch();
  CHECK(total.item().as<int>() == 12 * split_size);
  const Stream other = engine().create_stream(true);
  x.fill(3, &other);
  graph.launch(&other);
  CHECK(total.item().as<int>() == 14 * split_size);
  CHECK(bystander.to_vector<int>() == Ints(split_size, -5));
}

TEST_CASE("a graph holds its arrays until it is gone") {
  const Engine guest = engine_limited_to(1000);
  {
    const Graph graph =
        guest.record([&](const Stream& stream) { guest.zeros({600}, DType::uint8, &stream); });
    check_fails(ErrorKind::out_of_memory, {"in use"}, [&] { guest.empty({600}, DType::uint8); });
    graph.launch();
  }
  guest.synchronize();
  CHECK(guest.empty({600}, DType::uint8).size() == 600);
}

TEST_CASE("a graph keeps a raw kernel and its arguments, on every stream that joins it") {
  const Array x = counting<int>({4});
  const Stream stream = engine().create_stream(GENERATE(false, true));
  const Stream branch = engine().create_stream(true);
  stream.begin_capture();
  branch.wait(stream);
  engine()
      .raw_module({R"(extern "C" __global__ void add(int* x, char n) { x[threadIdx.x] += n; })"})
      .function("add")({1}, {4}, x, 5, on(branch));
  stream.wait(branch);
  const Graph graph = stream.end_capture();
  CHECK_FALSE(branch.is_capturing());
  engine().synchronize();
  graph.launch();
  graph.launch(&stream);
  CHECK(x.to_vector<int>() == Ints{10, 11, 12, 13});
}

TEST_CASE("what cannot be captured is refused, and the capture goes on") {
  const Array x = counting<int>({2});
  const Kernel increment = engine().elementwise(increment_definition());
  const Graph graph = engine().record([&](const Stream& stream) {
    const auto refused = [](std::string_view what, const auto& action) {
      check_fails(ErrorKind::value, {what, "being captured"}, action);
    };
    refused("download", [&] { x.download(&stream); });
    refused("upload", [&] { engine().upload(Array::on_host(Ints{1}), &stream); });
    refused("host arrays", [&] { increment(Ints{1}, on(stream)); });
    refused("wait", [&] { stream.synchronize(); });
    refused("begin", [&] { stream.begin_capture(); });
    increment(x, x, on(stream));
    refused("outside a capture", [&] { x.download(); });
  });
  graph.launch();
  CHECK(x.to_vector<int>() == Ints{1, 2});

  check_fails(ErrorKind::value, {"default stream"},
              [] { engine().default_stream().begin_capture(); });
  check_fails(ErrorKind::value, {"begin_capture"}, [] { engine().create_stream().end_capture(); });
  check_fails(ErrorKind::type, {"takes"},
              [&] { engine().record([&](const Stream&) { increment(); }); });
}

TEST_CASE("first calls, split reductions and dropped arrays leave the host's capture whole") {
  if (!has_gpu()) return;
  const PrimaryContext context;
  const unsigned flags = GENERATE(CU_STREAM_DEFAULT, CU_STREAM_NON_BLOCKING);
  CUstream native = nullptr;
  REQUIRE(DRIVER(cuStreamCreate)(&native, flags) == CUDA_SUCCESS);
  CUgraph graph = nullptr;
  CUgraphExec instance = nullptr;
  constexpr std::int64_t limit = 8 * split_size * sizeof(int);
  const Engine guest = engine_limited_to(limit);
  {
    const Stream stream = guest.borrow_stream(reinterpret_cast<std::uintptr_t>(native));
    const Kernel increment = guest.elementwise(increment_definition());
    const Kernel sum = guest.reduction(sum_definition());
    const Array x = guest.upload(Ints(split_size, 1));
    Array unrelated[] = {guest.zeros({9}, DType::int32), guest.zeros({9}, DType::int32, &stream)};
    std::optional module = guest.raw_module({R"(extern "C" __global__ void idle() {})"});
    module->function("idle");

    REQUIRE(DRIVER(cuStreamBeginCapture)(native, CU_STREAM_CAPTURE_MODE_GLOBAL) == CUDA_SUCCESS);
    const Array total = sum(increment(x, on(stream)), on(guest.borrow_stream(stream.handle())));
    unrelated[0] = unrelated[1] = {};
    module.reset();
    guest.raw_kernel(R"(extern "C" __global__ void negate(int* x) { *x = -*x; })", "negate")(
        {1}, {1}, total, on(stream));
    REQUIRE(DRIVER(cuStreamEndCapture)(native, &graph) == CUDA_SUCCESS);
    REQUIRE(DRIVER(cuGraphInstantiateWithFlags)(&instance, graph, 0) == CUDA_SUCCESS);
    DRIVER(cuGraphDestroy)(graph);
    guest.synchronize();

    // Replays on another stream run beside reductions on the captured one.
    const Stream other = guest.create_stream(true);
    const Array sevens = guest.upload(Ints(split_size, 7));
    std::vector<Array> beside;
    for (int replay = 0; replay < 50; ++replay) {
      REQUIRE(DRIVER(cuGraphLaunch)(instance, reinterpret_cast<CUstream>(other.handle())) ==
              CUDA_SUCCESS);
      beside.push_back(sum(sevens, on(stream)));
    }
    other.synchronize();
    CHECK(total.item().as<int>() == -2 * split_size);
    for (const Array& each : beside) CHECK(each.item().as<int>() == 7 * split_size);
    guest.synchronize();
  }
  DRIVER(cuStreamDestroy)(native);
  DRIVER(cuGraphExecDestroy)(instance);

  // The driver says on a thread of its own that the graph is gone.
  const auto all_is_free = [&] {
    guest.synchronize();
    try {
      return guest.empty({limit}, DType::uint8).size() == limit;
    } catch (const Error&) {
      usleep(10'000);
      return false;
    }
  };
  int tries = 0;
  while (tries < 500 && !all_is_free()) ++tries;
  CHECK(tries < 500);
}

TEST_CASE("memory that another stream still reads is not reused") {
  if (!has_gpu()) return;
  const Kernel late_copy =
      map_kernel("raw int32 x", "int32 y",
                 "for (const long long start = clock64(); clock64() - start < 50000000;) {}"
                 "y = *(const volatile int*)&x[i]");
  const Stream slow = engine().create_stream(true);
  const Array y = late_copy(engine().upload(Ints(256, 1)), size(256), on(slow));
  const Array successor = engine().zeros({256}, DType::int32);
  CHECK(y.to_vector<int>() == Ints(256, 1));
}

}  // namespace
}  // namespace kiln::test
