// The negations that CUDA's assembler gets wrong.
#include <fmt/format.h>

#include "tests/runtime/rig.hpp"

namespace kiln::test {
namespace {

using runtime::Target;

struct Case {
  std::string_view type;
  std::string_view code;  ///< Sets `a`, from `a`, `b`, `c` and `x`.
  std::vector<int> x;
  int result;
  bool needs_ptx = false;

  runtime::Source source() const {
    return source_of(fmt::format(R"(extern "C" __global__ void k(int* x) {{
      const auto* in = reinterpret_cast<{0}*>(x);
      {0} a = in[0], b = in[4 / sizeof a], c = in[8 / sizeof a];
      {1};
      *x = a;
    }})",
                                 type, code));
  }
};

const std::vector<Case> dropped{
    {"int", "a = max(max(a, -b), c)", {1, 9, 2}, 2},
    {"int", "a = __vimax3_s32_relu(a, -b, c)", {1, 9, 2}, 2, true},
    {"int", "a = max(max(a, __double2loint(__hiloint2double(c, -b))), c)", {1, 9, 2}, 2},
    // The maximum comes first in the text.
    {"int",
     R"(_Pragma("unroll 1") for (int i = 0; i < x[3]; ++i) {
          a = max(max(a, b), c);
          b = -x[4 + i];
        })",
     {1, 0, 2, 2, 9, 9},
     2},
    {"int",
     R"(asm("{.reg .pred p; setp.ne.s32 p, 0, 1; @p neg.s32 %0, %0;}" : "+r"(b));
        a = max(max(a, b), c))",
     {1, 9, 2},
     2,
     true},
    {"int", R"(asm("sub.s32 %0,0,%0;" : "+r"(b)); a = min(min(a, b), c))", {1, 9, 2}, -9, true},
    {"int",
     R"(asm("mul.lo.s32 %0, %0, -1;" : "+r"(b)); a = min(min(a, b), c))",
     {1, 9, 2},
     -9,
     true},
};

const std::vector<Case> misread{
    {"short", "a = -b", {0, -32768, 0}, -32768},
    {"short", "a = short(-b) > c", {0, -32768, 0}, 0},
    {"short", "b ^= a; a = (b < 0 ? short(-b) : b) > c", {0, -32768, 0}, 0},
};

bool is_left_to_driver(const Case& test, int sm) {
  const runtime::Binary binary = nvrtc().compile(test.source(), Target{sm});
  if (binary.image != binary.ptx) return false;
  for (const char* unsafe : {"neg.s", "abs.s16"})
    CHECK(binary.ptx.find(unsafe) == std::string::npos);
  return true;
}

TEST_CASE("a negation that the assembler would drop is left to the driver in a safe form") {
  for (const Case& test : dropped) {
    CAPTURE(test.code);
    CHECK(is_left_to_driver(test, 90));
  }
  // An older GPU runs the cubin, and a newer one could be given the PTX.
  const runtime::Binary older = nvrtc().compile(dropped.front().source(), Target{80});
  CHECK(older.image != older.ptx);
  CHECK(older.ptx.find("neg.") == std::string::npos);
}

TEST_CASE("a 16-bit negation whose sign is read is left to the driver for every target") {
  for (const Case& test : misread) {
    CAPTURE(test.code);
    CHECK(is_left_to_driver(test, 80));
  }
}

TEST_CASE("other negations keep their cubin") {
  for (const Case& test : std::vector<Case>{
           {"int", "a = -max(max(a, b), c)"},
           {"int", "a = max(max(a, c - b), abs(b))"},
           {"int", "a = short(-b) + max(a, c)"},
           // The register holds the negation only after the maximum, or on another path.
           {"int", R"(asm("max.s32 %0, %0, %1; neg.s32 %0, %0;" : "+r"(a) : "r"(b)))"},
           {"int", R"(asm("{neg.s32 %0, %0; bra done; max.s32 %0, %0, 1; done:}" : "+r"(a)))"},
           {"unsigned", "a = max(max(a, -b), c)"},
           {"short", "reinterpret_cast<short*>(x)[8] = -b"},
           {"signed char", "a = static_cast<signed char>(-b) > c"},
       }) {
    CAPTURE(test.code);
    CHECK_FALSE(is_left_to_driver(test, 90));
  }
}

TEST_CASE("guarded negations give the right values") {
  const Rig& rig = each_rig();
  for (const auto* cases : {&dropped, &misread}) {
    for (const Case& test : *cases) {
      if (test.needs_ptx && &rig == &cpu_rig()) continue;
      CAPTURE(test.code);
      const Buffer<int> x(rig, test.x);
      const Program program(rig, test.source());
      program.run("k", {}, x.data());
      CHECK(x.values().front() == test.result);
    }
  }
}

}  // namespace
}  // namespace kiln::test
