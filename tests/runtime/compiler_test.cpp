// The two compilers. Neither needs a GPU.
#include "runtime/cpu/temp_folder.hpp"
#include "tests/runtime/rig.hpp"

namespace kiln::test {
namespace {

namespace fs = std::filesystem;
using runtime::Target;
using runtime::cpu::TempFolder;

constexpr Target sm_90{90};

runtime::Binary compile_for_gpu(const runtime::Source& source, Target target = sm_90) {
  return nvrtc().compile(source, target);
}

/// Runs the rest of the test once with each compiler.
auto each_compiler() {
  const bool for_gpu = GENERATE(false, true);
  return [for_gpu](const runtime::Source& source) {
    return for_gpu ? compile_for_gpu(source) : cpu_rig().compile(source);
  };
}

const runtime::Source scale = source_of(R"(extern "C" __global__ void k(float* x) { *x /= 3; })");

runtime::Source with_options(runtime::Source source, std::vector<std::string> options) {
  source.options = std::move(options);
  return source;
}

TEST_CASE("targets are named and parsed") {
  CHECK(Target::parse("sm_120") == Target{120});
  CHECK(Target::parse("cpu").is_cpu());
  CHECK(sm_90.name() == "sm_90");
  for (const char* name : {"", "90", "sm_", "sm_0", "sm_090", "sm_9.0", "sm_-90", "gpu"}) {
    check_fails(ErrorKind::value, {"not a target"}, [&] { Target::parse(name); });
  }
}

TEST_CASE("a compile error points into the user's string") {
  const auto compile = each_compiler();
  check_fails(ErrorKind::compile, {"axpy.operation", "12", "alpah"}, [&] {
    compile(source_of("void f() {\n#line 11 \"axpy.operation\"\nint x;\nx = alpah;\n}"));
  });
  check_fails(ErrorKind::compile, {"undefined_function"}, [&] {
    compile(source_of(R"(void undefined_function();
                         extern "C" __global__ void k() { undefined_function(); })"));
  });
}

TEST_CASE("headers come from memory and from -I, but not from the working directory") {
  const auto compile = each_compiler();
  const TempFolder folder;
  folder.write("include/lib/outer.h", "#include \"inner.h\"\n");
  folder.write("include/lib/inner.h", "constexpr int on_disk = 1;\n");
  static constexpr EmbeddedFile builtin[] = {{"kiln/one.cuh", "constexpr int built_in = 2;"},
                                             {"unused.cuh", "#error unused"}};
  runtime::Source source = source_of(
      "\xEF\xBB\xBF#include <kiln/one.cuh>\r\n#include \"../up.h\"\r\n#include <lib/outer.h>\r\n"
      "static_assert(on_disk + built_in + above == 7); // No newline.");
  source.builtin_headers = builtin;
  source.user_headers = {{"../up.h", "constexpr int above = 4;"}};
  CHECK_NOTHROW(compile(with_options(source, {"-I", folder / "include"})));

  const fs::path before = fs::current_path();
  fs::current_path(folder / "include/lib");
  check_fails(ErrorKind::compile, {"inner.h"}, [&] { compile(source_of("#include \"inner.h\"")); });
  fs::current_path(before);
}

TEST_CASE("the user's options win, in any of their spellings") {
  const auto compile = each_compiler();
  CHECK_NOTHROW(compile(source_of("static_assert(__cplusplus == 201703);")));
  const auto source =
      source_of("static_assert(__cplusplus > 201703 && A + B + C == 6 && !(D + 0));");
  const runtime::Binary binary = compile(with_options(
      source, {"--std", "c++20", "-DA=1", "-D", "B=2", "--define-macro=C=3", "-DD=", "-arch=sm_80",
               "--use_fast_math", "-Xptxas", "-O2", "--maxrregcount=64"}));
  CHECK_FALSE(contains(binary.log, "followed by"));
  CHECK_NOTHROW(
      compile(with_options(source_of("static_assert(__cplusplus == 201703);"), {"-std=c++11"})));
  check_fails(ErrorKind::value, {"-I", "needs a value"},
              [&] { compile(with_options(scale, {"-I"})); });
}

TEST_CASE("both compilers choose the same overloads") {
  const auto compile = each_compiler();
  CHECK_NOTHROW(compile(source_of(R"(
    template <typename A, typename B> constexpr bool same = false;
    template <typename A> constexpr bool same<A, A> = true;
    #define GIVES(T, ...) static_assert(same<T, decltype(__VA_ARGS__)>);
    struct Half { operator float() const; };
    GIVES(float, sqrt(1.f)) GIVES(double, ::sqrt(1.)) GIVES(float, sqrtf(1)) GIVES(float, exp(Half{}))
    GIVES(float, pow(1.f, 2)) GIVES(double, pow(1., 2)) GIVES(float, fmax(1, 2.f))
    GIVES(double, max(1.f, 2.)) GIVES(unsigned, min(1, 2u)) GIVES(int, max('a', 'b'))
    GIVES(long, abs(1l)) GIVES(float, abs(1.f)) GIVES(double, copysign(1.f, 2.))
    GIVES(float, erfinv(1.f)) GIVES(long long, llrint(1.f)) GIVES(double, rhypot(1.f, 1.f))
    GIVES(int, __shfl_sync(1, true, 0)) GIVES(float, __shfl_sync(1, Half{}, 0))
    GIVES(float, atomicAdd((float*)0, 1)) GIVES(int&&, std::move(1))
    static_assert(alignof(float2) == 8 && alignof(char4) == 4 && alignof(double2) == 16);
    static_assert(sizeof(float3) == 12 && sizeof(std::initializer_list<int>) == 2 * sizeof(size_t));
    template <typename T> bool members(T t) { return t.norm < 1 && t.y1 < 2 && t.exp > (3); }
    template <typename T> T max(T a, T b, T c) { return max(max(a, b), c); })")));
  check_fails(ErrorKind::compile, {"sqrt"},
              [&] { compile(source_of("auto f() { return sqrt(1); }")); });
}

TEST_CASE("the listed cuda/std headers work together") {
  std::string text;
  for (const char* header :
       {"array", "bit", "cassert", "cfloat", "climits", "cmath", "complex", "cstddef", "cstdint",
        "cstdlib", "functional", "initializer_list", "limits", "tuple", "type_traits", "utility"}) {
    text += std::string("#include <cuda/std/") + header + ">\n";
  }
  CHECK_NOTHROW(each_compiler()(source_of(text + R"(
    extern "C" __global__ void k(float* x) {
      const cuda::std::array<cuda::std::int32_t, 2> a = {abs(-1), INT_MAX};
      const cuda::std::complex<float> z(sqrt(*x), cuda::std::exp(*x));
      static_assert(cuda::std::is_same_v<decltype(::rsqrt(*x)), float>);
      assert(!isnan(*x) && !isinf(1.0) && pow(2.0, 3.0) > exp10f(*x));
      new (x) float(cuda::std::abs(z * z) + std::move(a[0]) + cuda::std::numeric_limits<float>::min());
    })")));
}

TEST_CASE("NVRTC gives a cubin, its PTX and ptxas's report, with IEEE arithmetic") {
  const runtime::Binary binary = compile_for_gpu(scale, Target{80});
  CHECK(binary.image.starts_with("\177ELF"));
  CHECK(contains(binary.ptx, ".target sm_80"));
  CHECK(contains(binary.ptx, "div.rn.f32"));
  CHECK_FALSE(contains(binary.ptx, ".loc\t"));
  CHECK(contains(binary.log, "registers"));
  CHECK(contains(compile_for_gpu(with_options(scale, {"--use_fast_math"})).ptx, ".ftz"));

  runtime::Source traced = scale;
  traced.options = {"-lineinfo"};
  CHECK(contains(compile_for_gpu(traced).ptx, ".loc\t"));
  check_fails(ErrorKind::compile, {"--nonsense"},
              [] { compile_for_gpu(with_options(scale, {"--nonsense"})); });
}

TEST_CASE("a GPU newer than NVRTC gets PTX, and one too old an error") {
  const runtime::Binary binary = compile_for_gpu(scale, Target{990});
  CHECK(binary.image == binary.ptx);
  CHECK(binary.kernels == std::vector<std::string>{"k"});
  check_fails(ErrorKind::unavailable, {"sm_20", "oldest"},
              [] { compile_for_gpu(scale, Target{20}); });
}

TEST_CASE("NVRTC has the toolkit's headers, and all of the language") {
  const char* text = GENERATE(
      "#include <cuda_fp16.h>\n__global__ void k(__half* x) { *x = hexp(*x); }",
      "#include <cooperative_groups.h>\nvoid f() { cooperative_groups::this_thread_block().sync(); "
      "}",
      "#include <cub/warp/warp_reduce.cuh>\ncub::WarpReduce<int>* reducer;",
      "__global__ void k(float* x, cudaTextureObject_t t) { *x = tex1Dfetch<float>(t, 0); }",
      "__global__ void k(float* x, unsigned long long t) { *x = tex2D<float>(t, 0, 0); }");
  CHECK_NOTHROW(compile_for_gpu(source_of(text)));
}

TEST_CASE("the CPU device says what it cannot compile") {
  for (const char* statement : {R"(asm("mov.u32 %0, %%laneid;" : "=r"(*(int*)x));)",
                                R"(asm volatile("ex2.approx.f32 %0, %0;" : "+f"(*x));)"}) {
    check_fails(ErrorKind::compile, {"inline PTX", "KILN_CPU"}, [&] {
      cpu_rig().compile(source_of(std::string("__global__ void k(float* x) {") + statement + "}"));
    });
  }
  for (const std::string header : {"cub/cub.cuh", "cuda/std/atomic"}) {
    check_fails(ErrorKind::compile, {"the CPU device lacks", header},
                [&] { cpu_rig().compile(source_of("#include <" + header + ">")); });
  }
}

TEST_CASE("the host's compiler leaves no files, and names none of them") {
  const TempFolder folder;
  const ScopedVariable temp("TMPDIR", folder / "");
  CHECK(Program(cpu_rig(), scale).binary.image == cpu_rig().compile(scale).image);
  CHECK_THROWS_WITH(cpu_rig().compile(source_of("auto x = sqrt();")),
                    Catch::Matchers::Predicate<std::string>(
                        [&](const std::string& log) { return !contains(log, folder / ""); }));
  CHECK(fs::is_empty(folder / ""));
}

TEST_CASE("a missing compiler says where Kiln looked and what to install") {
  const auto no_nvrtc = runtime::make_nvrtc_compiler("/missing/libnvrtc.so");
  CHECK_FALSE(no_nvrtc->identity());
  check_fails(ErrorKind::unavailable, {"/missing/libnvrtc.so", "KILN_NVRTC", "Install"},
              [&] { no_nvrtc->compile(scale, sm_90); });

  const auto no_cxx = runtime::make_host_compiler("missing++");
  CHECK_FALSE(no_cxx->identity());
  check_fails(ErrorKind::unavailable, {"missing++", "KILN_CXX", "Install g++"},
              [&] { no_cxx->describe(); });
}

TEST_CASE("a compiler's identity follows its file, which is not loaded or run for it") {
  const TempFolder folder;
  const std::string library = folder.write("lib/libnvrtc.so.13", "not a library");
  fs::permissions(library, fs::perms::owner_all);
  const ScopedVariable home("CUDA_HOME", folder / "");
  const auto first = runtime::make_nvrtc_compiler("");
  const auto host = runtime::make_host_compiler(library);
  const auto first_identity = first->identity();
  const auto host_identity = host->identity();
  REQUIRE(first_identity);
  CHECK(first_identity == runtime::make_nvrtc_compiler(folder / "lib")->identity());
  check_fails(ErrorKind::unavailable, {"cannot load NVRTC", library}, [&] { first->describe(); });
  check_fails(ErrorKind::unavailable, {library}, [&] { host->describe(); });

  folder.write("lib/libnvrtc.so.13", "another release");
  CHECK(runtime::make_nvrtc_compiler("")->identity() != first_identity);
  CHECK(host->identity() != host_identity);
}

}  // namespace
}  // namespace kiln::test
