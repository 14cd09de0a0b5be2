#include "codegen/dialect.hpp"

#include "codegen/conditionals.hpp"
#include "codegen/raw_source.hpp"
#include "tests/support/catch.hpp"

namespace kiln::codegen {
namespace {

using test::contains;

std::string prelude(std::string_view text, DType dtype = DType::float32) {
  return dialect_prelude({&text, 1}, {&dtype, 1});
}

TEST_CASE("a kernel includes only the headers that it uses") {
  CHECK(prelude("float norm = x * x, half = exp(x); y = norm /* complex */ + half").empty());
  CHECK(prelude("#include <cuda_fp16.h>\n#include <cupy/complex.cuh>\n#include <math.h>").empty());
  CHECK(prelude("y = tanh(x)", DType::float16) == "#include <kiln/float16.cuh>\n");
  CHECK(prelude("y = x > FLT_MAX;") == "#include <kiln/limits.cuh>\n");
  CHECK(prelude("#define TURN M_PI\n{") == "#include <kiln/constants.cuh>\n");
  CHECK(prelude("return INT_MAX;") == "#include <kiln/limits.cuh>\n");
  CHECK_FALSE(contains(prelude("y = x * conj(x)", DType::complex64), "complex_math"));
  CHECK(contains(prelude("#include \"own.h\""), "complex_math"));
}

TEST_CASE("a name that the user declares is not supplied") {
  CHECK(prelude("typedef unsigned long uint64_t; uint64_t seed;").empty());
  CHECK(prelude("typedef struct { float re, im; } complex; complex z;").empty());
  CHECK(prelude("const double first = 1, M_E = 2; y = M_E").empty());
  CHECK(prelude("#define M_E 3\ny = M_E + M_PI") == "#include <kiln/constants.cuh>\n#undef M_E\n");
}

TEST_CASE("a conditional is widened only beside an operand that is plainly arithmetic") {
  CHECK(widen_conditionals("y = c ? x[i] : 0;") == "y = c ?  kiln_half::widen(x[i]) : 0;");
  CHECK(widen_conditionals("f(c ? 2 * x :x, 1)") == "f(c ? 2 * x : kiln_half::widen(x), 1)");
  CHECK(widen_conditionals("#define F(x) x ? 1 :x\nint y;") ==
        "#define F(x) x ? 1 : kiln_half::widen(x)\nint y;");
  CHECK(widen_conditionals("a ? x : b ? ((0)) : y") ==
        "a ?  kiln_half::widen(x) : b ? ((0)) :  kiln_half::widen(y)");
  CHECK(widen_conditionals("a ? b ? 1 : 2 : y") == "a ? b ? 1 : 2 :  kiln_half::widen(y)");
  for (const char* code : {"(c ? hi : lo) = mid", "y = c ? x : (T)-1", "p = c ? NULL : p + 1",
                           "y = c ? 0 : f<1, 2>(x)", "#if A ? B : 0\n", "c ? y = x : 0", "c ? : 0",
                           "\"c ? x : 0\"", "c ? x"}) {
    CHECK(widen_conditionals(code) == code);
  }
}

TEST_CASE("the plain kernels of a raw module are found from its tokens") {
  CHECK(find_plain_kernels(R"(
      extern "C" __global__ void __launch_bounds__(64) bounded(int (*rows)[2]) { if (rows) {} }
      extern "C" __global__ void only_declared(int);
      __global__ void mangled() {}
      template <typename T> __global__ void generic(T) {}
      // extern "C" __global__ void commented() {}
      #define MAKE(name) extern "C" __global__ void name() {}
      #ifdef MAYBE
      extern "C" __global__ void conditional() {}
      #endif
      namespace outer { extern "C" {
      __device__ void helper() {}
      void __global__ nested() {}
      } })") == std::vector<std::string>{"bounded", "nested"});
}

}  // namespace
}  // namespace kiln::codegen
