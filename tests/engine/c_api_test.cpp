#include <kiln/kiln.h>

#include <thread>
#include <utility>

#include "engine/dlpack.hpp"
#include "tests/support/engine.hpp"

namespace kiln::test {
namespace {

void ok(kiln_status status) {
  INFO(kiln_last_error());
  REQUIRE(status == KILN_OK);
}

void refused(kiln_status status, kiln_status expected, std::string_view part) {
  INFO(kiln_last_error());
  CHECK(status == expected);
  CHECK(contains(kiln_last_error(), part));
}

/// Owns a handle, which `&` lets a function set.
template <typename Handle, void (*release)(Handle*)>
struct Owned {
  Owned() = default;
  Owned(const Owned&) = delete;
  ~Owned() { release(handle); }
  operator Handle*() const { return handle; }
  Handle** operator&() { return &handle; }

  Handle* handle = nullptr;
};

using OwnedArray = Owned<kiln_array, kiln_array_release>;

struct Fixture {
  Fixture() {
    ok(kiln_options_create(&options));
    ok(kiln_options_set(options, "cache_dir", test_options().cache_dir->c_str()));
  }

  void start() {
    ok(kiln_engine_create(options, &engine));
    OwnedArray host;
    ok(kiln_array_on_host(values.data(), "int32", 1, &count, nullptr, &host));
    ok(kiln_array_empty(engine, "int32", 1, &count, nullptr, &x));
    ok(kiln_array_copy(x, host, nullptr));
  }

  void parse(std::string_view entry) {
    const std::string text = R"({"kernels": [{"name": "k", )" + std::string(entry) + "}]}";
    ok(kiln_kernel_parse(engine, "k", text.data(), text.size(), &kernel));
    ok(kiln_call_create(kernel, &call));
  }

  std::vector<int> read(const kiln_array* array) {
    ok(kiln_array_read(array, values.data(), count * sizeof(int)));
    return values;
  }

  std::vector<int> values{1, 2, 3, 4};
  const std::int64_t count = 4;
  Owned<kiln_options, kiln_options_release> options;
  OwnedArray x;
  Owned<kiln_call, kiln_call_release> call;
  Owned<kiln_kernel, kiln_kernel_release> kernel;
  Owned<kiln_engine, kiln_engine_release> engine;  // Released first, which the others must survive.
};

TEST_CASE_METHOD(Fixture, "C: a call can be changed, launched again and recorded", "[c]") {
  start();
  parse(R"("kind": "elementwise", "arguments": "int step, int *x", "operation": "x[i] += step")");
  ok(kiln_call_set_array(call, 1, x));
  refused(kiln_call_launch(call, nullptr), KILN_ERROR_TYPE, "argument 0 was not set");
  ok(kiln_call_set_integer(call, 0, 1L << 40));
  refused(kiln_call_launch(call, nullptr), KILN_ERROR_OVERFLOW, "step");
  ok(kiln_call_set_integer(call, 0, 10));
  ok(kiln_call_set_range(call, 0, 4, 2));
  ok(kiln_call_launch(call, nullptr));
  CHECK(read(x) == std::vector{11, 2, 13, 4});

  Owned<kiln_stream, kiln_stream_release> stream;
  Owned<kiln_graph, kiln_graph_release> graph;
  ok(kiln_stream_create(engine, &stream));
  ok(kiln_stream_begin_capture(stream));
  ok(kiln_call_launch(call, stream));
  ok(kiln_stream_end_capture(stream, &graph));
  ok(kiln_graph_launch(graph, stream));
  ok(kiln_graph_launch(graph, stream));
  ok(kiln_stream_synchronize(stream));
  CHECK(read(x) == std::vector{31, 2, 33, 4});
}

TEST_CASE_METHOD(Fixture, "C: a raw kernel takes a struct", "[c]") {
  start();
  parse(R"("kind": "raw", "code": "struct Line { int a, b; }; extern \"C\" __global__ )"
        R"(void k(int* x, Line l) { x[threadIdx.x] = l.a * x[threadIdx.x] + l.b; }")");
  const int line[] = {2, 1};
  const unsigned grid[] = {1, 1, 1};
  const unsigned block[] = {4, 1, 1};
  ok(kiln_call_set_array(call, 0, x));
  refused(kiln_call_set_bytes(call, 1, line, SIZE_MAX), KILN_ERROR_VALUE, "no argument can have");
  ok(kiln_call_set_bytes(call, 1, line, sizeof line));
  refused(kiln_call_launch(call, nullptr), KILN_ERROR_VALUE, "kiln_call_set_grid");
  refused(kiln_call_set_size(call, 4), KILN_ERROR_TYPE, "takes no size");
  ok(kiln_call_set_grid(call, grid, block, 0));
  ok(kiln_call_launch(call, nullptr));
  CHECK(read(x) == std::vector{3, 5, 7, 9});
}

TEST_CASE_METHOD(Fixture, "C: ufuncs and fused expressions", "[c]") {
  start();
  if (GENERATE(false, true)) {
    ok(kiln_kernel_fused(engine, "k", "T x, T step", "x + step * min(x)", &kernel));
    ok(kiln_call_create(kernel, &call));
  } else {
    parse(R"("kind": "ufunc", "loops": ["ii->i", "ll->l"], "operation": "out0 = in0 + in1")");
  }
  ok(kiln_call_set_array(call, 0, x));
  ok(kiln_call_set_integer(call, 1, 10));
  ok(kiln_call_launch(call, nullptr));
  OwnedArray result;
  ok(kiln_call_output(call, 0, &result));
  CHECK(read(result) == std::vector{11, 12, 13, 14});
}

TEST_CASE_METHOD(Fixture, "C: a DLPack tensor is deleted once, and only if it was taken", "[c]") {
  start();
  DLManagedTensorVersioned* tensor = nullptr;
  ok(kiln_array_to_dlpack(x, nullptr, &tensor));
  auto& managed = *reinterpret_cast<dlpack::VersionedTensor*>(tensor);
  CHECK(managed.tensor.data == kiln_array_data(x));
  CHECK(managed.tensor.strides[0] == 1);

  static int deletions;
  static void (*deleter)(dlpack::VersionedTensor*);
  deletions = 0;
  deleter = std::exchange(managed.deleter, [](dlpack::VersionedTensor* self) {
    ++deletions;
    deleter(self);
  });
  managed.flags = dlpack::VersionedTensor::read_only;
  {
    OwnedArray view;
    managed.tensor.dtype.lanes = 2;
    refused(kiln_array_from_dlpack(engine, tensor, nullptr, &view), KILN_ERROR_TYPE, "2 lanes");
    managed.tensor.dtype.lanes = 1;
    ok(kiln_array_from_dlpack(engine, tensor, nullptr, &view));
    CHECK(std::string(kiln_array_dtype(view)) == "int32");
    CHECK(read(view) == std::vector{1, 2, 3, 4});
    refused(kiln_array_copy(view, x, nullptr), KILN_ERROR_VALUE, "read-only");
    CHECK(deletions == 0);
  }
  ok(kiln_engine_synchronize(engine));
  CHECK(deletions == 1);
}

TEST_CASE_METHOD(Fixture, "C: the host's allocator and log sink", "[c]") {
  static std::string log;
  alignas(256) static std::byte arena[256];
  ok(kiln_options_set(options, "device", "cpu"));
  ok(kiln_options_set(options, "log_level", "debug"));
  ok(kiln_options_set_log_sink(
      options, [](void* user, int, const char* text) { *static_cast<std::string*>(user) += text; },
      &log));
  ok(kiln_options_set_allocator(
      options,
      [](void* user, size_t bytes, void*) { return bytes <= sizeof arena ? user : nullptr; },
      [](void*, void*, size_t, void*) {}, arena));
  start();
  CHECK(kiln_array_data(x) == arena);
  OwnedArray large;
  const std::int64_t too_many = 1000;
  refused(kiln_array_empty(engine, "int32", 1, &too_many, nullptr, &large),
          KILN_ERROR_OUT_OF_MEMORY, "");

  ok(kiln_kernel_elementwise(engine, "logged", nullptr, "T x", "x = 7", &kernel));
  ok(kiln_call_create(kernel, &call));
  ok(kiln_call_set_array(call, 0, x));
  ok(kiln_call_launch(call, nullptr));
  CHECK(contains(log, "logged"));
}

TEST_CASE_METHOD(Fixture, "C: bad input is a status and a message for this thread", "[c]") {
  start();
  OwnedArray array;
  refused(kiln_options_set(options, "devise", "cpu"), KILN_ERROR_VALUE, "devise");
  refused(kiln_options_set_integer(options, "memory_limit", -1), KILN_ERROR_OVERFLOW, "-1");
  refused(kiln_array_empty(nullptr, "int32", 0, nullptr, nullptr, &array), KILN_ERROR_VALUE,
          "engine is null");
  refused(kiln_array_empty(engine, "real", 0, nullptr, nullptr, &array), KILN_ERROR_TYPE, "'real'");
  refused(kiln_array_empty(engine, "int32", 1, nullptr, nullptr, &array), KILN_ERROR_VALUE,
          "shape is null");
  refused(kiln_array_empty(engine, "int32", 1, &count, nullptr, nullptr), KILN_ERROR_VALUE,
          "result");
  refused(kiln_array_read(x, values.data(), 4), KILN_ERROR_VALUE, "16 bytes");
  refused(kiln_kernel_read(engine, "k", "absent.json", &kernel), KILN_ERROR_FILE, "absent.json");
  CHECK(array.handle == nullptr);

  parse(
      R"("kind": "elementwise", "in_params": "T x", "out_params": "T y", "operation": "y = oops")");
  refused(kiln_call_set_array(call, -1, x), KILN_ERROR_INDEX, "-1");
  ok(kiln_call_set_array(call, 0, x));
  refused(kiln_call_launch(call, nullptr), KILN_ERROR_COMPILE, "oops");
  refused(kiln_call_output(call, 0, &array), KILN_ERROR_INDEX, "no output 0");
  std::thread([] { kiln_engine_synchronize(nullptr); }).join();
  CHECK(contains(kiln_last_error(), "no output 0"));
}

}  // namespace
}  // namespace kiln::test
