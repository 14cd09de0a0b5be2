// Memory, streams, modules and launches.
#include <numeric>
#include <thread>

#include "tests/runtime/rig.hpp"

namespace kiln::test {
namespace {

TEST_CASE("memory is aligned, and is zeroed, copied and read back in a stream's order") {
  runtime::Device& device = *each_rig().device;
  const auto stream = device.create_stream(true);
  auto* first = static_cast<char*>(device.allocate(7, stream));
  auto* second = static_cast<char*>(device.allocate(0, stream));
  CHECK(reinterpret_cast<std::uintptr_t>(first) % 256 == 0);
  CHECK(reinterpret_cast<std::uintptr_t>(second) % 256 == 0);

  device.upload(first, "abcdefghijklmnop", 16, stream);  // Sizes are rounded up to 16 bytes.
  device.zero(first + 3, 13, stream);
  device.copy(second, first + 1, 15, stream);
  device.upload(nullptr, nullptr, 0, stream);
  char text[15];
  device.download(text, second, sizeof text, stream);
  CHECK(std::string(text) == "bc");
  CHECK(device.is_done(stream));

  device.free(first, stream);
  device.free(second, stream);
  device.destroy(stream);
}

TEST_CASE("running out of memory leaves the device usable") {
  const Rig& rig = each_rig();
  for (const std::size_t bytes : {rig.device->properties().memory_bytes + 1, SIZE_MAX}) {
    check_fails(ErrorKind::out_of_memory, {std::to_string(bytes)},
                [&] { rig.device->allocate(bytes, default_stream); });
  }
  CHECK(Buffer<int>(rig, std::vector{1, 2}).values() == std::vector{1, 2});
}

TEST_CASE("a stream's id is never reused") {
  runtime::Device& device = *each_rig().device;
  const auto first = device.create_stream(false);
  const std::uint64_t first_id = device.id_of(first);
  CHECK(device.id_of(first) == first_id);
  CHECK(device.id_of(default_stream) != first_id);
  device.destroy(first);
  const auto second = device.create_stream(false);
  CHECK(device.id_of(second) != first_id);
  device.destroy(second);
}

TEST_CASE("events order streams and time work") {
  const Rig& rig = each_rig();
  runtime::Device& device = *rig.device;
  const Program program(rig, source_of(R"(extern "C" __global__ void k(int* out) {
    for (const long long start = clock64(); clock64() - start < 1000000;) {}
    *out = 7;
  })"));
  const Buffer<int> out(rig, 1);
  const auto start = device.create_event(true);
  const auto stop = device.create_event(true);
  const auto untimed = device.create_event(false);
  const auto reader = device.create_stream(true);

  device.record(start, default_stream);
  program.run("k", {}, out.data());
  device.record(untimed, default_stream);
  device.record(stop, default_stream);
  device.wait(reader, untimed);
  int value = 0;
  device.download(&value, out.data(), sizeof value, reader);
  CHECK(value == 7);
  device.synchronize(stop);
  CHECK(device.is_done(stop));
  CHECK(device.elapsed_ms(start, stop) > 0);
  check_fails(ErrorKind::device, {"timed"}, [&] { device.elapsed_ms(start, untimed); });

  for (const auto event : {start, stop, untimed}) device.destroy(event);
  device.destroy(reader);
}

TEST_CASE("a kernel takes any parameters, by value") {
  const Rig& rig = each_rig();
  runtime::Source source = source_of(R"(
    struct Table { int values[300]; };
    extern "C" __global__ void k(char c, const __grid_constant__ Table table, double2 pair, Table own,
                                 bool flag, double* __restrict__ out) {
      own.values[0] += 1;
      out[threadIdx.x] = c + table.values[299] + pair.y + own.values[0] + flag;
    }
    extern "C" __global__ void select() {})");
  source.kernels.emplace_back("select");
  const Program program(rig, source);
  std::array<int, 300> values{};
  std::iota(values.begin(), values.end(), 1000);
  const Buffer<double> out(rig, 3);
  program.run("k", {{1}, {3}}, char{20}, values, std::array{0.0, 0.5}, values, true, out.data());
  program.run("select", {});
  CHECK(out.values() == std::vector(3, 2321.5));
}

TEST_CASE("kernels are listed, and found by name or by expression") {
  const Rig& rig = each_rig();
  const Program program(rig, {.name = "test",
                              .text = R"(
    #define SETTER(n) extern "C" __global__ void set##n(int* out) { *out = n; }
    SETTER(2) SETTER(1)
    extern "C" __device__ __noinline__ int helper(int x) { return x + 1; }
    __global__ void mangled(int* out) { *out = helper(*out); }
    namespace n { template <typename T, int by> __global__ void scale(T* out) { *out *= by; } })",
                              .kernels = {"set2", "absent", "mangled", "no name"},
                              .name_expressions = {"n::scale<int, 10>", "&mangled"}});
  CHECK(program.binary.kernels == std::vector<std::string>{"set1", "set2"});
  for (const char* name : {"absent", "mangled", "helper", "no name", ""}) {
    CHECK_FALSE(program.module->function(name));
  }
  const Buffer<int> out(rig, 1);
  program.run("set2", {}, out.data());
  for (const std::string& name : program.binary.lowered_names) program.run(name, {}, out.data());
  CHECK(out.values()[0] == 21);
}

TEST_CASE("each load of an image has its own variables") {
  const Rig& rig = each_rig();
  const Program program(rig, source_of(R"(
    __device__ int total = 100;
    __constant__ int steps[3];
    extern "C" __device__ const long long answer = 42;
    template <typename T> __device__ T& calls() { static T count; return count; }
    extern "C" __global__ void k() { total += steps[2] * ++calls<int>(); })"));
  const auto other = rig.device->load(program.binary.image);
  const auto read = [&](runtime::Module& module, const char* name) {
    int value = 0;
    rig.device->download(&value, module.global(name).value().address, sizeof value, default_stream);
    return value;
  };
  const int steps[] = {1, 2, 3};
  for (runtime::Module* module : {program.module.get(), other.get(), program.module.get()}) {
    const runtime::Global global = module->global("steps").value();
    REQUIRE(global.bytes == sizeof steps);
    rig.device->upload(global.address, steps, sizeof steps, default_stream);
    rig.device->launch(module->function("k").value(), {}, nullptr, default_stream);
  }
  CHECK(read(*program.module, "total") == 109);
  CHECK(read(*other, "total") == 103);
  CHECK(read(*other, "answer") == 42);
  CHECK_FALSE(other->global("absent"));
}

TEST_CASE("a refused launch names its geometry and the limit") {
  const Rig& rig = each_rig();
  const Program program(rig, source_of(R"(extern "C" __global__ void k(int* out) { ++*out; })"));
  const Buffer<int> out(rig, 1);
  const auto refused = [&](runtime::LaunchGeometry geometry, const char* given, const char* limit) {
    check_fails(ErrorKind::device, {"cannot launch k", given, limit},
                [&] { program.run("k", geometry, out.data()); });
  };
  refused({{1, 65536}, {1}}, "grid (1, 65536, 1)", "65535");
  refused({{0}, {1}}, "grid (0, 1, 1)", "from (1, 1, 1)");
  refused({{1}, {1, 1, 65}}, "block (1, 1, 65)", "64");
  refused({{1}, {64, 32}}, "block (64, 32, 1)", "1024 threads");
  refused({{1}, {1}, 1000000}, "1000000 bytes", "its limit is");
  program.run("k", {}, out.data());
  CHECK(out.values()[0] == 1);
}

TEST_CASE("an image of another kind is refused") {
  runtime::Device& device = *each_rig().device;
  check_fails(ErrorKind::device, {"cannot load"}, [&] { device.load(std::string(500, 'x')); });
  const std::string image = cpu_rig().compile(source_of("")).image;
  check_fails(ErrorKind::device, {"cannot load"},
              [&] { cpu_rig().device->load(image.substr(0, image.size() / 2)); });
}

TEST_CASE("many host threads compile, load and launch at once, in the stream's order") {
  const Rig& rig = each_rig();
  const Buffer<int> out(rig, 64);
  {
    std::vector<std::jthread> threads(4);
    for (std::jthread& thread : threads) {
      thread = std::jthread([&] {
        const Program program(rig, source_of(R"(extern "C" __global__ void k(int* out) {
          const int before = out[threadIdx.x];
          __syncthreads();
          out[63 - threadIdx.x] = before + 1;
        })"));
        for (int i = 0; i < 200; ++i) program.run("k", {{1}, {64}}, out.data());
      });
    }
  }
  CHECK(out.values() == std::vector(64, 800));
}

}  // namespace
}  // namespace kiln::test
