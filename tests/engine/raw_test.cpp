#include <fstream>
#include <thread>

#include "tests/support/engine.hpp"

namespace kiln::test {
namespace {

constexpr const char* arguments_code = R"(
  #include <cupy/carray.cuh>
  #include <cupy/complex.cuh>

  enum Mode : short { plain, fancy = 7 };
  struct Line { int count; double slope; float offsets[2]; };
  struct Table { int values[700]; };

  extern "C" {
  __global__ void scale(const float* __restrict__ x, float* y, float factor, int n) {
    for (int at = blockIdx.x * blockDim.x + threadIdx.x; at < n; at += gridDim.x * blockDim.x)
      y[at] = factor * x[at];
  }
  __global__ void echo(double* out, signed char c, unsigned long long big, bool flag, float16 h,
                       complex<float> z, float2 pair, Mode mode, const int* absent) {
    const double values[] = {double(c), double(big), double(flag), h, z.real(), z.imag(), pair.y,
                             double(mode), double(absent == nullptr)};
    for (double value : values) *out++ = value;
  }
  __global__ void draw(Line line, Table table, double* y) {
    y[threadIdx.x] = line.slope * threadIdx.x + line.offsets[1] + table.values[699] * line.count;
  }
  __global__ void pointers(const void*, const char*, const unsigned*, const float*, const float4*,
                           const unsigned short*, const complex<double>*, const float (*)[2]) {}
  __global__ void gather(CArray<const int, 2> from, CArray<int, 1, true> to) {
    to[threadIdx.x] = from[threadIdx.x] + 1000 * from.shape()[0];
  }
  __global__ void __launch_bounds__(64) label(int* out) {
    const int block = (blockIdx.z * gridDim.y + blockIdx.y) * gridDim.x + blockIdx.x;
    const int thread = (threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x;
    atomicAdd(out, 100 * block + thread + 1);
  }
  __global__ void reverse(int* x, int n) {
    extern __shared__ int staged[];
    for (int at = threadIdx.x; at < n; at += blockDim.x) staged[at] = x[at];
    __syncthreads();
    for (int at = threadIdx.x; at < n; at += blockDim.x) x[at] = staged[n - 1 - at];
  }
  })";

RawKernel kernel(std::string name) { return engine().raw_kernel(arguments_code, std::move(name)); }

Array zeros(std::int64_t size, DType dtype) { return engine().zeros({size}, dtype); }

Array read_only(const Array& array) {
  return engine().wrap(
      {.data = array.data(), .dtype = array.dtype(), .shape = array.shape(), .writable = false});
}

int result_of(const RawKernel& kernel) {
  const Array out = zeros(1, DType::int32);
  kernel({1}, {1}, out);
  return out.item().as<int>();
}

TEST_CASE("a raw kernel takes arrays, views and addresses for pointers") {
  const RawKernel scale = kernel("scale");
  const Array x = counting<float>({6});
  const Array y = zeros(4, DType::float32);
  scale({2}, {32}, x.slice(0, {.start = 2}), y, 2, 4);
  CHECK(y.to_vector<float>() == std::vector<float>{4, 6, 8, 10});
  scale({1}, {2}, x.data(), reinterpret_cast<std::intptr_t>(y.data()), 0.5, 3.0);
  CHECK(y.to_vector<float>() == std::vector<float>{0, 0.5, 1, 10});

  const std::vector<double> factor = {3};
  scale({1}, {2}, read_only(x), y, Array::on_host(factor), 4);
  CHECK(y.to_vector<float>() == std::vector<float>{0, 3, 6, 9});
}

TEST_CASE("a raw kernel's scalars are converted to the declared types") {
  const Array out = zeros(9, DType::float64);
  const std::complex<double> z(2, -3);
  kernel("echo")({1}, {1}, out, -5, std::int64_t{1} << 40, true, 0.1, z, z, 7, nullptr);
  CHECK(out.to_vector<double>() ==
        std::vector<double>{-5, 0x1p40, 1, float{Float16(0.1)}, 2, -3, -3, 7, 1});
}

TEST_CASE("a raw kernel takes structs by value") {
  const struct {
    int count = 2;
    double slope = 0.25;
    float offsets[2] = {1, -1};
  } line;
  std::array<int, 700> table{};
  table.back() = 50;
  const Array y = zeros(3, DType::float64);
  const RawKernel draw = kernel("draw");
  draw({1}, {3}, by_value(line), by_value(table), y);
  CHECK(y.to_vector<double>() == std::vector<double>{99, 99.25, 99.5});

  check_fails(ErrorKind::type, {"draw: parameter 1", "24 bytes", "has 2800 bytes"},
              [&] { draw({1}, {3}, by_value(table), by_value(table), y); });
  check_fails(ErrorKind::type, {"parameter 1", "scalar 3"},
              [&] { draw({1}, {3}, 3, by_value(table), y); });
}

TEST_CASE("a raw kernel refuses arguments that it would misread, and writes nothing") {
  const RawKernel scale = kernel("scale");
  const Array x = counting<float>({2, 3}, 1);
  const Array y = zeros(6, DType::float32);
  const auto refuses = [&](ErrorKind kind, std::initializer_list<std::string_view> parts,
                           const auto&... arguments) {
    check_fails(kind, parts, [&] { scale({1}, {8}, arguments...); });
  };
  const std::vector<float> host(6);
  refuses(ErrorKind::type, {"scale: takes 4 arguments, not 3"}, x, y, 2);
  refuses(ErrorKind::type, {"not 5"}, x, y, 2, 6, 6);
  refuses(ErrorKind::type, {"parameter 4 is int", "2.7"}, x, y, 2, 2.7);
  refuses(ErrorKind::overflow, {"parameter 4", "4294967296"}, x, y, 2, std::int64_t{1} << 32);
  refuses(ErrorKind::type, {"const float*", "float64"}, counting<double>({6}), y, 2, 6);
  refuses(ErrorKind::type, {"const float*", "int32"}, counting<int>({6}), y, 2, 6);
  refuses(ErrorKind::value, {"C-contiguous", "x.data.ptr"}, x.transpose(), y, 2, 6);
  refuses(ErrorKind::value, {"parameter 2", "read-only"}, x, read_only(y), 2, 6);
  refuses(ErrorKind::value, {"refers to nothing"}, Array(), y, 2, 6);
  refuses(ErrorKind::type, {"host memory"}, Array::on_host(host), y, 2, 6);
  refuses(ErrorKind::type, {"host memory"}, by_value(1.0), y, 2, 6);
  refuses(ErrorKind::type, {"parameter 1", "scalar 1.5"}, 1.5, y, 2, 6);
  refuses(ErrorKind::type, {"parameter 3 is float", "an array"}, x, y, x, 6);
  refuses(ErrorKind::type, {"parameter 4", "null"}, x, y, 2, nullptr);
  CHECK(y.to_vector<float>() == host);
}

TEST_CASE("a pointer takes the dtypes that kernels customarily read through it") {
  using enum DType;
  const auto of = [](DType dtype) { return zeros(4, dtype); };
  const RawKernel pointers = kernel("pointers");
  CHECK_NOTHROW(pointers({1}, {1}, of(float64), of(float32), of(int32), of(complex64), of(float32),
                         of(float16), of(float64), of(float32)));
  check_fails(ErrorKind::type, {"parameter 4", "complex128"}, [&] {
    pointers({1}, {1}, nullptr, nullptr, nullptr, of(complex128), nullptr, nullptr, nullptr,
             nullptr);
  });
  check_fails(ErrorKind::type, {"parameter 8", "int64"}, [&] {
    pointers({1}, {1}, nullptr, nullptr, nullptr, nullptr, nullptr, nullptr, nullptr, of(int64));
  });
}

TEST_CASE("a CArray parameter gets the whole descriptor") {
  const RawKernel gather = kernel("gather");
  const Array from = counting<int>({2, 3});
  const Array to = zeros(6, DType::int32);
  gather({1}, {6}, read_only(from).transpose(), to);
  CHECK(to.to_vector<int>() == std::vector<int>{3000, 3003, 3001, 3004, 3002, 3005});

  check_fails(ErrorKind::type, {"CArray<const int, 2>", "[6]"}, [&] { gather({1}, {6}, to, to); });
  check_fails(ErrorKind::value, {"parameter 2", "C-contiguous"},
              [&] { gather({1}, {3}, from, to.slice(0, {.step = 2})); });
  check_fails(ErrorKind::value, {"read-only"}, [&] { gather({1}, {6}, from, read_only(to)); });
}

TEST_CASE("a raw launch has three dimensions, in which zero counts as one") {
  const RawKernel label = kernel("label");
  const Array sum = zeros(1, DType::int32);
  label({2, 0, 3}, {4, 2, 2}, sum);
  CHECK(sum.item().as<int>() == 16 * 100 * 15 + 6 * 136);

  check_fails(ErrorKind::device, {"2048"}, [&] { label({1}, {2048}, sum); });
  CHECK(result_of(label) == 1);
}

TEST_CASE("a raw launch takes a stream, and more than 48 KB of shared memory") {
  constexpr int count = 15000;
  const Stream stream = engine().create_stream(true);
  const Array x = counting<int>({count});
  kernel("reverse")({1}, {64}, shared_bytes(count * sizeof(int)), x, count, on(stream));
  std::vector<int> expected(count);
  std::iota(expected.rbegin(), expected.rend(), 0);
  CHECK(x.to_vector<int>() == expected);
}

TEST_CASE("many threads may make a raw kernel's first launch") {
  const RawKernel label = kernel("label");
  const Array sum = zeros(1, DType::int32);
  {
    std::vector<std::jthread> threads(6);
    for (std::jthread& thread : threads) thread = std::jthread([&] { label({1}, {1}, sum); });
  }
  CHECK(sum.item().as<int>() == 6);
}

TEST_CASE("a module has name expressions, and variables of its own") {
  const RawDefinition definition = {
      .code = R"(
        __device__ int stored = 3;
        __constant__ float weights[3];
        namespace demo {
        template <typename T, int factor> __global__ void put(T value) { stored = value * factor; }
        extern "C" __global__ void take(int* out) { *out = stored * N + weights[2]; }
        }
        __global__ void mangled() {})",
      .options = {"-DN=10"},
      .name_expressions = {"demo::put<short, 2>", "&demo::put<float, 4>"}};
  const RawModule module = engine().raw_module(definition);
  const RawKernel take = module.function("take");
  CHECK(result_of(take) == 30);
  module.function("demo::put<short, 2>")({1}, {1}, 7);
  CHECK(module.global("stored", DType::int32).item().as<int>() == 14);
  module.function("&demo::put<float, 4>")({1}, {1}, 0.5);
  const Array weights = module.global("weights", DType::float32);
  weights.copy_from(counting<float>({3}, 5));
  CHECK(result_of(take) == 27);

  const std::uint64_t compiles = engine().stats().compiles;
  CHECK(result_of(engine().raw_module(definition).function("take")) == 30);
  CHECK(engine().stats().compiles == compiles);

  check_fails(ErrorKind::device, {"'mangled'", "extern \"C\"", "'take'"},
              [&] { module.function("mangled"); });
  check_fails(ErrorKind::device, {"'absent'"}, [&] { module.global("absent"); });
  check_fails(ErrorKind::type, {"12 bytes"}, [&] { module.global("weights", DType::float64); });
}

TEST_CASE("kernels are found behind macros, conditionals and headers") {
  const TemporaryFolder folder;
  std::ofstream(folder.path() / "math.h")
      << "extern \"C\" __global__ void included(int* out) { *out = 4; }\n";
  const RawModule module =
      engine().raw_module({.code = "\xEF\xBB\xBF"
                                   R"(
      #include "math.h"
      #define KERNEL(name, value) extern "C" __global__ void make_##name(int* out) { *out = value; }
      KERNEL(one, 1)
      extern "C" __global__ void RENAMED(int* out) { *out = 2; }
      #if 0
      extern "C" __global__ void chosen(float* out) { *out = 0; }
      #else
      extern "C" __global__ void chosen(int* out) { *out = 3; }
      #endif
      // The last line is a comment.)",
                           .options = {"-DRENAMED=two", "-I" + folder.path().string()}});
  CHECK(result_of(module.function("make_one")) == 1);
  CHECK(result_of(module.function("two")) == 2);
  CHECK(result_of(module.function("chosen")) == 3);
  CHECK(result_of(module.function("included")) == 4);
  check_fails(ErrorKind::type, {"int*", "float32"},
              [&] { module.function("make_one")({1}, {1}, zeros(1, DType::float32)); });
}

TEST_CASE("a plain module compiles once, and nothing is included in it") {
  const auto builds = [] { return engine().stats().compiles + engine().stats().disk_hits; };
  const std::uint64_t before = builds();
  const RawKernel own_names = engine().raw_kernel(R"(
      struct CArray { int* data; };
      typedef int complex, float16, int64_t;
      const int M_PI = 3;
      #define bytes 4
      extern "C" __global__ void own_names(complex* out) { *out = M_PI + sizeof(int64_t) * bytes; })",
                                                  "own_names");
  CHECK(result_of(own_names) == 19);
  CHECK(builds() == before + 1);
  CHECK(contains(own_names.module().source(), "void own_names("));
}

TEST_CASE("a compile error points into the raw code") {
  const RawKernel broken =
      engine().raw_kernel("\nextern \"C\" __global__ void f(Missing* p) { *p = 1; }", "f");
  try {
    result_of(broken);
    FAIL("it compiled");
  } catch (const Error& error) {
    CHECK(error.kind() == ErrorKind::compile);
    CHECK(contains(error.what(), "Missing"));
    CHECK((contains(error.what(), "code(2)") || contains(error.what(), "code:2")));
    CHECK_FALSE(contains(error.what(), "kiln_table"));
  }
}

TEST_CASE("a binary is loaded from a file") {
  const TemporaryFolder folder;
  const std::filesystem::path path = folder.path() / "module.bin";
  std::ofstream(path, std::ios::binary) << kernel("label").module().compile().image;
  const RawKernel label = engine().load_module(path).function("label");
  CHECK(result_of(label) == 1);
  check_fails(ErrorKind::type, {"takes 1 argument, not 0"}, [&] { label({1}, {1}); });
  check_fails(ErrorKind::file, {"absent.bin"},
              [&] { engine().load_module(folder.path() / "absent.bin"); });
}

TEST_CASE("a binary with no table has its arguments checked by size") {
  if (!engine().device().is_gpu) {
    WARN("skipped: needs a GPU");
    return;
  }
  const TemporaryFolder folder;
  const std::filesystem::path path = folder.path() / "store.ptx";
  std::ofstream(path) << R"(
    .version 7.0
    .target sm_75
    .address_size 64
    .visible .entry store(.param .u64 result, .param .f32 real, .param .u32 whole) {
      .reg .u64 %address;
      .reg .f32 %first, %second;
      .reg .s32 %count;
      ld.param.u64 %address, [result];
      ld.param.f32 %first, [real];
      ld.param.s32 %count, [whole];
      cvt.rn.f32.s32 %second, %count;
      add.f32 %first, %first, %second;
      st.f32 [%address], %first;
      ret;
    })";
  const RawKernel store = engine().load_module(path).function("store");
  const Array out = zeros(1, DType::float32);
  store({1}, {1}, out, 0.5, std::int64_t{-3});
  CHECK(out.item().as<float>() == -2.5);
  check_fails(ErrorKind::type, {"takes 3 arguments"}, [&] { store({1}, {1}, out); });
}

}  // namespace
}  // namespace kiln::test
