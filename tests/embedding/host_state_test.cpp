// The host's allocator, log, context and limits.
#include <sys/wait.h>
#include <unistd.h>

#include <map>

#include "tests/embedding/host.hpp"

namespace kiln::test {
namespace {

using Ints = std::vector<int>;

TEST_CASE("all device memory comes from the host's allocator, and goes back to it") {
  std::map<void*, Array> lent;
  bool sizes_match = true;
  std::int64_t allocations = 0;
  {
    const Engine guest = engine_with([&](EngineOptions& options) {
      options.allocator = {[&](std::size_t bytes, std::uintptr_t) -> void* {
                             if (bytes > 100'000'000) return nullptr;
                             Array memory = engine().empty({std::int64_t(bytes)}, DType::uint8);
                             ++allocations;
                             return lent.emplace(memory.data(), memory).first->first;
                           },
                           [&](void* memory, std::size_t bytes, std::uintptr_t) {
                             sizes_match &= std::cmp_equal(lent.at(memory).bytes(), bytes);
                             lent.erase(memory);
                           }};
    });
    const Array x = guest.upload(Ints(split_size, 2));
    CHECK(lent.contains(x.data()));
    check_fails(ErrorKind::out_of_memory, {"host's allocator"},
                [&] { guest.empty({1 << 30}, DType::uint8); });
    CHECK(guest.reduction(sum_definition())(x).item().as<int>() == 2 * split_size);
  }
  CHECK(allocations == 3);  // The input, the output and the scratch.
  CHECK(lent.empty());
  CHECK(sizes_match);
}

TEST_CASE("an allocator needs both functions") {
  check_fails(ErrorKind::value, {"allocator"}, [] { Engine({.allocator = Allocator{}}); });
}

TEST_CASE("messages go to the host's sink") {
  const TemporaryFolder cache;
  std::vector<std::pair<LogLevel, std::string>> messages;
  const Engine guest({.cache_dir = cache.path(),
                      .log_level = "info",
                      .log_sink = [&](LogLevel level, std::string_view message) {
                        messages.emplace_back(level, message);
                      }});
  guest.elementwise(increment_definition())(guest.upload(Ints{1}));
  REQUIRE_FALSE(messages.empty());
  CHECK(messages.back().first == LogLevel::info);
  CHECK(contains(messages.back().second, "compiled increment"));
}

TEST_CASE("the memory limit refuses an array, and the engine stays usable") {
  const Engine guest = engine_limited_to(1000);
  Array first = guest.empty({600}, DType::uint8);
  check_fails(ErrorKind::out_of_memory, {"600 bytes", "KILN_MEMORY_LIMIT is 1000"},
              [&] { guest.empty({600}, DType::uint8); });
  first = {};
  CHECK(guest.zeros({250}, DType::int32).to_vector<int>() == Ints(250));
}

TEST_CASE("an array outlives its engine") {
  const Array y = [] {
    const Engine brief(test_options());
    const Stream stream = brief.create_stream(true);
    return brief.elementwise(increment_definition())(brief.upload(Ints{1, 2}), on(stream));
  }();
  CHECK(y.slice(0, {.step = -1}).to_vector<int>() == Ints{3, 2});
}

TEST_CASE("bounds checking names the kernel, the argument and the index") {
  const Engine guest = engine_with([](EngineOptions& options) { options.check_bounds = true; });
  const Kernel gather = guest.elementwise(
      {"gather", "raw T bias, raw T table, int32 at", "T y", "y = bias[0] + table[at]"});
  const Array bias = guest.upload(Ints{100});
  const Array table = guest.upload(Ints{10, 20, 30});
  for (const int stray : {3, -1, 1 << 30}) {
    const std::string index = "index " + std::to_string(stray);
    check_fails(ErrorKind::index, {"gather", index, "argument 'table', which has 3"},
                [&] { gather(bias, table, guest.upload(Ints{0, stray})); });
  }
  CHECK(gather(bias, table, guest.upload(Ints{2, 0})).to_vector<int>() == Ints{130, 110});

  const Kernel scatter = guest.elementwise({"scatter", "", "raw int32 y", "y[{0, i}] = 7"});
  const Array matrix = guest.zeros({2, 2}, DType::int32);
  check_fails(ErrorKind::index, {"index 2", "axis 1 of argument 'y'"},
              [&] { scatter(matrix, size(3)); });
  CHECK(matrix.to_vector<int>() == Ints{7, 7, 0, 0});
}

TEST_CASE("a kernel that was warmed up compiles nothing when called") {
  const TemporaryFolder cache;
  const Engine guest({.cache_dir = cache.path()});
  const Kernel increment = guest.elementwise(increment_definition());
  increment.warm_up({{DType::int32, Dims{100}}}).get();
  CHECK(guest.stats().compiles == 1);
  CHECK(increment(guest.upload(Ints(100, 1))).to_vector<int>() == Ints(100, 2));
  CHECK(guest.stats().compiles == 1);

  const Kernel broken = guest.elementwise({"broken", "T x", "T y", "y = nowhere"});
  check_fails(ErrorKind::compile, {"nowhere"},
              [&] { broken.warm_up({{DType::int32, Dims{1}}}).get(); });
}

TEST_CASE("an engine works in the host's own context, and leaves the current one alone") {
  if (!has_gpu()) return;
  CUcontext context = nullptr;
  const auto create = find_in_driver<CUresult(CUcontext*, unsigned, CUdevice)>("cuCtxCreate_v2");
  REQUIRE(create(&context, 0, engine().device().ordinal) == CUDA_SUCCESS);
  CUdeviceptr memory = 0;
  REQUIRE(DRIVER(cuMemAlloc)(&memory, 3 * sizeof(int)) == CUDA_SUCCESS);
  DRIVER(cuCtxPopCurrent)(nullptr);
  {
    const Engine guest = engine_with([&](EngineOptions& options) {
      options.context = reinterpret_cast<std::uintptr_t>(context);
    });
    const Array y = guest.wrap({reinterpret_cast<void*>(memory), DType::int32, {3}});
    const Kernel increment = guest.elementwise(increment_definition());
    increment(guest.upload(Ints{1, 2, 3}), y);
    CHECK(y.to_vector<int>() == Ints{2, 3, 4});
    check_fails(ErrorKind::value, {"'x' is on another device"},
                [&] { increment(counting<int>({3})); });
    CUcontext current = context;
    DRIVER(cuCtxGetCurrent)(&current);
    CHECK(current == nullptr);
  }
  CHECK(DRIVER(cuCtxDestroy)(context) == CUDA_SUCCESS);
}

TEST_CASE("engines on the GPU and the CPU coexist, and refuse each other's arrays") {
  if (!has_gpu()) return;
  const Engine cpu = engine_with([](EngineOptions& options) { options.device = "cpu"; });
  const Array x = counting<int>({3});
  check_fails(ErrorKind::value, {"'x' is on another device"},
              [&] { cpu.elementwise(increment_definition())(x); });
  CHECK(cpu.upload(x).to_vector<int>() == Ints{0, 1, 2});
}

TEST_CASE("after fork the GPU is a clear error, and the CPU device works") {
  const Kernel increment = engine().elementwise(increment_definition());
  const Array x = counting<int>({3});
  increment(x);
  const pid_t child = fork();
  if (child == 0) {
    try {
      _exit(increment(x).to_vector<int>() == Ints{1, 2, 3} ? 0 : 1);
    } catch (const Error& error) {
      _exit(contains(error.what(), "forked") ? 2 : 1);
    }
  }
  int status = 0;
  waitpid(child, &status, 0);
  REQUIRE(WIFEXITED(status));
  CHECK(WEXITSTATUS(status) == (engine().device().is_gpu ? 2 : 0));
}

}  // namespace
}  // namespace kiln::test
