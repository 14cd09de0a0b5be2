#include <bit>
#include <cmath>
#include <fstream>

#include "tests/engine/claims.hpp"

namespace kiln::test {
namespace {

TEMPLATE_TEST_CASE("16-bit reals compute in float", "", Float16, BFloat16) {
  check_claims(
      {.x = TestType(1.5),
       .preamble = "union Bits { T value; unsigned short bits; };"
                   "int pick(float) { return 1; } int pick(complex<float>) { return 2; }",
       .setup =
           "T big = 257, fine = 1; fine += 0.25; fine *= 2; fine -= x; fine /= 4; int whole = x;"
           "const T inf = INFINITY, nan = NAN; Bits zero; zero.value = -0.0;",
       .claims = {
           "sizeof(T) == 2 && alignof(T) == 2 && __is_trivial(T) && zero.bits == 0x8000",
           "IS(x * x, float) && IS(-x, float) && IS(x + 1, float) && IS(x * 0.5, double)",
           "fine == 0.25 && whole == 1 && T(true) == 1 && T(3ll) == 3 && T() == 0",
           "x + 0x1p-12f != x && T(x + 0x1p-12f) == x",
           "IS(max(x, big), T) && IS(fmin(x, big), T) && min(x, big) == 1.5 && max(nan, x) == x",
           "IS(max(x, 0), float) && IS(min(2.0, x), double) && max(x, 2.f) == 2 && min(x, 1) == 1",
           "IS(exp(x), float) && IS(abs(x), float) && IS(pow(x, 2), float) && pow(x, 2.0) > 2.24",
           "IS(atan2(x, 1.0), double) && fma(x, 2, 1.0) == 4 && fmod(4, x) == 1",
           "isnan(nan) && isinf(inf) && isfinite(x) && signbit(zero.value) && !signbit(x)",
           "nan.isnan() && inf.isinf() && x.isfinite() && iszero(zero.value) && !inf.isnan()",
           "nextafter(x, big).to_bits() == x.to_bits() + 1 && nextafter(x, T(0)) < x",
           "nextafter(T(0), T(-1)).to_bits() == 0x8001 && isfinite(nextafter(inf, x))",
           "nextafter(T(-x), big) > -x && isnan(nextafter(x, nan)) && copysign(x, T(-1)) == -x",
           "(x > 0 ? x : 0) == 1.5 && (x < 0 ? 0 : x) == 1.5 && (x > 0 ? x : x * 0.1) == 1.5",
           "(x < 0 ? -x : x) == 1.5 && (x > 0 ? x : (T)-1) == 1.5 && (x > 0 ? max(x, x) : 0.5) == "
           "x",
           "(x < 1 ? fine : x > 6 ? 6 : x) == 1.5 && (x < 0 ? x : ((x - 1) * big)) > 127",
           "pick(x) == 1 && (complex<double>() = x) == x && complex<float>(x, 1) * x == "
           "complex<float>(2.25, x)",
           "float16(x) == 1.5 && bfloat16(x) == 1.5 && _floor_divide(-x, T(1)) == -2",
           "__half2float(__half(x)) == 1.5 && T(__hmul(__float2half(3), __half(x))) == 4.5",
           "T(__float2bfloat16(x)) == x && __high2float(__floats2half2_rn(0, x) * half2(2, 2)) == "
           "3",
       }});
}

TEMPLATE_TEST_CASE("16-bit reals round once, to nearest even", "", Float16, BFloat16) {
  // Every value, the tie after it, and the nearest floats and doubles on each side of that.
  std::vector<TestType> every(0x10000);
  std::vector<double> values = {1e300, -1e300, 1e-300, 0x1p128 - 0x1p119, 65520, 65519.999};
  for (unsigned bits = 0; bits < every.size(); ++bits) every[bits].bits = bits;
  for (unsigned bits = 0; bits + 1 < every.size(); ++bits) {
    const double tie = (double{every[bits]} + every[bits + 1]) / 2;
    if (std::isnan(tie)) continue;
    values.insert(values.end(),
                  {every[bits], tie, std::nextafter(tie, 0), std::nextafter(tie, 2 * tie),
                   std::nextafter(static_cast<float>(tie), 0.F)});
  }

  const Array from_double = engine().empty({std::ssize(values)}, dtype_of<TestType>);
  const Array from_float = engine().empty(from_double.shape(), from_double.dtype());
  map_kernel("float64 x", "T y, T z", "y = x; z = float(x)")(engine().upload(values), from_double,
                                                             from_float);
  const auto doubles = from_double.to_vector<TestType>();
  const auto floats = from_float.to_vector<TestType>();
  int wrong = 0;
  for (std::size_t at = 0; at < values.size(); ++at) {
    wrong += doubles[at].bits != TestType(values[at]).bits ||
             floats[at].bits != TestType(static_cast<float>(values[at])).bits;
  }
  const auto widened =
      map_kernel("T x", "float32 y", "y = x")(engine().upload(every)).template to_vector<float>();
  for (std::size_t at = 0; at < every.size(); ++at) {
    const float expected = every[at];
    wrong += std::isnan(expected) ? !std::isnan(widened[at])
                                  : std::bit_cast<int>(widened[at]) != std::bit_cast<int>(expected);
  }
  CHECK(wrong == 0);
}

TEMPLATE_TEST_CASE("complex arithmetic", "", std::complex<float>, std::complex<double>) {
  check_claims(
      {.x = TestType(3, 4),
       .preamble = "typedef T::value_type R; __constant__ T turns[] = {{0, 1}, -1};",
       .setup = "T w = 1; w += x; w *= 2; w -= T(0, 4); w /= R(4); T nan(NAN, 0), set = x;"
                "set.imag(7); volatile T held[2]; held[0] = x; held[1] = held[0];",
       .claims = {
           "sizeof(T) == 2 * sizeof(R) && alignof(T) == sizeof(T) && __is_trivial(T)",
           "IS(x, thrust::complex<R>) && IS(x, pycuda::complex<R>) && IS(x, complex<R>)",
           "w == T(2, 1) && set == T(3, 7) && T(held[1]) == x && x * turns[0] == T(-4, 3)",
           "real(x) == 3 && imag(x) == 4 && norm(x) == 25 && NEAR(abs(x), 5) && conj(x) == T(3, "
           "-4)",
           "x * x == T(-7, 24) && T(-7, 24) / x == x && x / T(4, -3) == T(0, 1) && -x + x == 0",
           "IS(x * 2.0, complex<double>) && IS(2 * x, T) && IS(x / float16(2), T) && 1 - x == "
           "T(-2, -4)",
           "abs(T(1e30, 1e30) / T(1e30, 1e30) - 1) < 1e-6 && isinf(x / T(0))",
           "pow(x, 2) == x * x && pow(T(0), T(0)) == 1 && pow(T(0), 0.5) == 0 && abs(pow(x, -1) * "
           "x - 1) < 1e-6",
           "abs(polar(R(5), arg(x)) - x) < 1e-5 && NEAR(sqrt(x), T(2, 1)) && rint(x / 3) == T(1, "
           "1)",
           "x > w && T(3, 3) < x && x <= x && x != 3 && !(nan == nan) && !(T(0, NAN) < x)",
           "max(x, w) == x && min(x, w) == w && max(nan, x) == x && min(x, nan) == x",
           "isnan(nan) && isfinite(x) && !isinf(x) && (real(x) < 0 ? x : 0) == 0",
           "exp(T(-INFINITY, NAN)) == 0 && exp(T(1e4, 0)).imag() == 0 && sinh(T(1e4, 0)).imag() == "
           "0",
           "abs(expm1(x * R(1e-20)) / R(1e-20) - x) < 1e-5 && abs(log1p(x * R(1e-20)) / R(1e-20) - "
           "x) < 1e-5",
       }});
}

TEMPLATE_TEST_CASE("complex functions agree with the host's, on the cuts too", "", float, double) {
  using Complex = std::complex<TestType>;
  std::vector<Complex> points;
  const std::vector<TestType> parts = {0, 1e-12, 0.3, 0.999, 1.5, 7, 70, 1e25};
  for (const TestType re : parts) {
    for (const TestType im : parts) {
      points.insert(points.end(), {{re, im}, {-re, im}, {re, -im}, {-re, -im}});
    }
  }
#define EACH_FUNCTION(z)                                                                         \
  sqrt(z), exp(z), log(z), log10(z), sin(z), cos(z), tan(z), sinh(z), cosh(z), tanh(z), asin(z), \
      acos(z), atan(z), asinh(z), acosh(z), atanh(z)
#define TEXT(...) #__VA_ARGS__
#define EXPANDED_TEXT(...) TEXT(__VA_ARGS__)
  constexpr int functions = 16;
  const Array results = engine().empty({std::ssize(points), functions}, dtype_of<Complex>);
  map_kernel("T z", "raw T y",
             "int at = 16 * i; for (T value : {" EXPANDED_TEXT(
                 EACH_FUNCTION(z)) "}) y[at++] = value")(engine().upload(points), results);

  const std::vector<Complex> actual = results.to_vector<Complex>();
  for (std::size_t at = 0; at < actual.size(); ++at) {
    const std::complex<long double> z = points[at / functions];
    const Complex expected(std::array{EACH_FUNCTION(z)}[at % functions]);
    if (!std::isfinite(std::abs(expected))) continue;
    const TestType error = std::abs(actual[at] - expected);
    if (error <= 32 * std::numeric_limits<TestType>::epsilon() * std::abs(expected)) continue;
    FAIL_CHECK("function " << at % functions << " of " << z << ": " << actual[at] << ", not "
                           << expected);
  }
  CHECK(actual.size() == 4096);
}

TEST_CASE("constants, integer names and mixed arguments need no include") {
  check_claims(
      {.x = -2.5F,
       .setup = "constexpr float inf = INFINITY; const int n = x; const long long wide = n;",
       .claims = {
           "inf > FLT_MAX && isnan(NAN) && isinf(CUDART_INF) && isnan(CUDART_NAN_F) && "
           "IS(HUGE_VAL, double)",
           "M_PI == 0x1.921fb54442d18p+1 && M_PI_2 * 2 == M_PI && CUDART_PI_F == float(M_PI)",
           "1 + FLT_EPSILON > 1 && 1 + DBL_EPSILON / 2 == 1 && DBL_MAX > 1e308 && FLT_MIN > 0",
           "INT_MAX == 2147483647 && IS(INT_MIN, int) && UINT64_MAX + 1 == 0 && INT8_MIN == -128",
           "IS(int64_t(), long long) && IS(uint8_t(), unsigned char) && sizeof(uintptr_t) == 8",
           "IS(max(x, 0), float) && max(x, 0) == 0 && min(0, x) == x && max(x, NAN) == x",
           "IS(min(i, 3), ptrdiff_t) && max(wide, 0) == 0 && IS(max(short(1), 'a'), int)",
           "IS(pow(x, 2), float) && IS(pow(x, 2.0), double) && IS(hypot(n, wide), double)",
           "_floor_divide(n, 3) == -1 && _floor_divide(-n, -2) == -1 && _floor_divide(wide, -3) == "
           "0",
           "_floor_divide(n, n + 2) == 0 && _floor_divide(INT_MIN, n + 1) == INT_MIN",
           "_floor_divide(x, 2) == -2 && _floor_divide(~0u, 2u) == INT_MAX",
           "float16(x) == x && cupy::type_traits::is_same<T, float>::value",
           "IS((cupy::type_traits::conditional<false, int, char>::type()), char)",
       }});
}

TEST_CASE("a preamble may declare the names that Kiln would supply") {
  check_claims({.x = std::complex<float>(1, 2),
                .preamble = R"(
         typedef pycuda::complex<float> complex;
         typedef float real;
         typedef long int64_t;
         struct float16 { int tag; };
         __constant__ double M_PI_2 = 7, M_E = 8;
         #define FLT_MAX 9
         __device__ float atomicMax(float*, float) { return 10; }
         template <typename A, typename B> __device__ int min(A, B) { return 11; }
         template <typename A, typename B>
         __device__ int operator*(const pycuda::complex<A>&, const B*) { return 12; })",
                .setup = "real target = 0; const complex z = x;",
                .claims = {
                    "z._M_im == 2 && pycuda::norm(z * z) == 25 && IS(int64_t(), long) && "
                    "float16{3}.tag == 3",
                    "M_PI_2 == 7 && M_E == 8 && M_PI > 3 && FLT_MAX == 9 && INT_MAX > 0 && "
                    "sizeof(int32_t) == 4",
                    "atomicMax(&target, 1) == 10 && min(1.f, 0) == 11 && max(1.f, 0) == 1 && z * "
                    "&target == 12",
                }});
}

TEST_CASE("a header of the user's own may use the whole dialect") {
  const TemporaryFolder folder;
  std::ofstream(folder.path() / "own.cuh")
      << "float own(float x) { return max(abs(exp(complex<float>(0, M_PI)) * x), 0) + "
         "float16(INT8_MAX); }";
  check_claims({.x = 2.F,
                .preamble = "#include \"own.cuh\"",
                .claims = {"NEAR(own(x), 129)"},
                .options = {"-I" + folder.path().string()}});
}

TEST_CASE("CuPy's and the standard headers resolve") {
  check_claims(
      {.x = Float16(4),
       .preamble = R"(
         #include <cupy/atomics.cuh>
         #include <cupy/bfloat16.cuh>
         #include <cupy/carray.cuh>
         #include "cupy/complex.cuh"
         #include <cupy/cuda_workaround.h>
         #include <cupy/float16.cuh>
         #include <cupy/math_constants.h>
         #include <cuda/std/cstdint>
         #include <cuComplex.h>
         #include <cuda_fp16.h>
         #include <pycuda-complex.hpp>
         #include <cmath>
         #include <cstdint>
         #include <float.h>
         #include <limits.h>
         #include <math.h>
         #include <stdint.h>
         #include <stdio.h>
         template <> struct std::is_floating_point<float16> : std::true_type {};)",
       .claims = {
           "std::is_floating_point<T>::value && std::numeric_limits<short>::max() == SHRT_MAX",
           "std::is_same_v<std::int64_t, long long> && IS(cuda::std::uint64_t(), uint64_t)",
           "std::sqrt(float(x)) == 2 && max(x, 0) == 4 && norm(complex<float>(3, x)) == 25",
           "cuCimagf(cuCmulf(make_cuComplex(x, 1), cuConjf(make_cuComplex(2, 3)))) == -10",
           "NEAR(cuCabs(cuCdiv(make_cuDoubleComplex(-7, 24), make_cuDoubleComplex(3, x))), 5)",
           "std::get<1>(std::make_tuple(1, 2)) == 2 && CUDART_INF_F > FLT_MAX && exp(x) > 54",
       }});
}

TEMPLATE_TEST_CASE("atomic extremes keep full precision, and a NaN loses", "", float, double) {
  const TestType step = std::numeric_limits<TestType>::epsilon();
  const TestType nan = std::numeric_limits<TestType>::quiet_NaN();
  const Array extremes = engine().upload(std::vector<TestType>{nan, 0});
  map_kernel(
      "T step", "raw T y",
      "const T x = i % 7 == 3 ? T(NAN) : 1 + i * step; atomicMax(&y[0], x); atomicMin(&y[1], -x)")(
      step, extremes, size(5000));
  CHECK(extremes.to_vector<TestType>() == std::vector<TestType>{1 + 4999 * step, -1 - 4999 * step});
}

TEST_CASE("atomicAdd takes long long, float16 and bfloat16, and returns the old value") {
  const Array wide = engine().zeros({2}, DType::int64);
  const Array half = engine().zeros({3}, DType::float16);
  const Array brain = engine().zeros({3}, DType::bfloat16);
  map_kernel("", "raw int64 wide, raw float16 h, raw bfloat16 b",
             "atomicAdd(&wide[0], -(1ll << 40)); atomicAdd(&h[i % 2], 0.5);"
             "atomicAdd(&wide[1], (int)atomicAdd(&b[1], 1) + (int)atomicAdd(&h[2], 1))")(
      wide, half, brain, size(200));
  CHECK(wide.to_vector<std::int64_t>() == std::vector<std::int64_t>{-(200LL << 40), 199LL * 200});
  const auto halves = half.to_vector<Float16>();
  CHECK(std::vector<float>(halves.begin(), halves.end()) == std::vector<float>{50, 50, 200});
  const auto brains = brain.to_vector<BFloat16>();
  CHECK(std::vector<float>(brains.begin(), brains.end()) == std::vector<float>{0, 200, 0});
}

TEST_CASE("every device header compiles for old and new GPUs") {
  namespace fs = std::filesystem;
  std::string code;
  for (const auto& entry : fs::recursive_directory_iterator(KILN_DEVICE_HEADERS_DIR)) {
    const fs::path name = fs::relative(entry.path(), KILN_DEVICE_HEADERS_DIR);
    if (!entry.is_regular_file()) continue;
    code +=
        "#include <" + (name.parent_path() == "nvrtc" ? name.filename() : name).string() + ">\n";
  }
  code += R"(
    extern "C" __global__ void use(float16* h, bfloat16* b, double* d, complex<float>* z) {
      CUPY_FOR(at, 8) atomicMax(d, atomicAdd(h, *d) + atomicAdd(b, *d) + abs(exp(z[at])));
      h[1] = b[1] = h[2] * b[2];
    })";
  const RawModule module = engine().raw_module({.code = code});
  for (const char* arch : {"sm_75", "sm_90", "sm_120"}) {
    INFO(arch);
    const std::string ptx = module.compile(arch).ptx;
    CHECK(contains(ptx, "cvt.rn.f16.f64"));
    CHECK(contains(ptx, "cvt.rn.bf16.f32") == (arch != std::string_view("sm_75")));
  }
}

}  // namespace
}  // namespace kiln::test
