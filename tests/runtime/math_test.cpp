// The CPU device's math and intrinsics. Running on the GPU too shows that the values are CUDA's.
#include <fmt/format.h>

#include <cmath>
#include <limits>

#include "tests/runtime/rig.hpp"

namespace kiln::test {
namespace {

template <typename T>
struct Case {
  const char* expression;
  T value;
};

/// `nan` and `inf` are floats that the compiler cannot see through.
template <typename T>
std::vector<T> evaluate(const Rig& rig, const char* type, const std::vector<Case<T>>& cases) {
  std::string body;
  for (const Case<T>& one : cases) body += fmt::format("*out++ = {};\n", one.expression);
  const auto source = source_of(fmt::format(
      R"(extern "C" __global__ void k({}* out) {{
           const float inf = 1 / float(*out), nan = inf - inf;
           float s, c;
           {} }})",
      type, body));
  return output_of<T>(rig, source, {}, cases.size());
}

TEST_CASE("special functions are accurate") {
  const Rig& rig = each_rig();
  // The long values are from mpmath.
  const std::vector<Case<double>> cases = {
      {"erfinv(1e-20)", 8.86226925452758e-21},
      {"erfinv(-0.5)", -0.4769362762044699},
      {"erfinv(0.51)", 0.4881220505159588},
      {"erfinv(0.999999)", 3.458910737275499},
      {"erfcinv(1e-300)", 26.209469960516124},
      {"erfcinv(1.9)", -1.1630871536766738},
      {"erfcx(-2.0)", 108.94090438997797},
      {"erfcx(30.0)", 0.01879588886141675},
      {"erfcx(150.0)", 0.003761180312247992},
      {"normcdf(-10.0)", 7.619853024160525e-24},
      {"normcdfinv(0.975)", 1.9599639845400538},
      {"cyl_bessel_i0(2.0)", 2.2795853023360673},
      {"cyl_bessel_i1(-50.0)", -2.903078590103557e+20},
      {"j1(1.0)", 0.4400505857449335},
      {"sinpi(-1000.75)", -0.7071067811865476},
      {"sinpi(1e15 + 1)", 0},
      {"cospi(2.5)", 0},
      {"rsqrt(0.25f) + rcbrt(8.0) + exp10(2.0)", 102.5},
      {"norm3d(2, 3, 6) + rhypot(3, 4)", 7.2},
      {"(sincospif(0.5f, &s, &c), s - c)", 1},
      {"min(nan, 1.0f) + max(2.0f, nan) + fmin(4.0f, nan) + max(nan, 8.0)", 15},
      {"__saturatef(nan) + __saturatef(3) + __saturatef(0.25f)", 1.25},
      {"1 / erfinv(1.0) + 1 / erfcinv(0.0) + 1 / normcdfinv(0.0)", 0}};
  const std::vector<double> values = evaluate(rig, "double", cases);
  for (std::size_t i = 0; i < cases.size(); ++i) {
    INFO(fmt::format("{} gave {}", cases[i].expression, values[i]));
    CHECK(std::abs(values[i] - cases[i].value) <= 4e-15 * std::abs(cases[i].value));
  }
}

TEST_CASE("intrinsics give CUDA's bits") {
  const Rig& rig = each_rig();
  const std::vector<Case<long long>> cases = {
      {"__popc(0xf0f0) + __popcll(~0ull)", 72},
      {"__ffs(0) + __ffsll(1ll << 40)", 41},
      {"__clz(0) + __clzll(1)", 95},
      {"__brev(0x12345678)", 0x1e6a2c48},
      {"__fns(0xaaaa, 2, 3) + 100 * __fns(0xaaaa, 8, -2)", 507},
      {"__umulhi(0x80000000, 6) + __mulhi(-1, 1)", 2},
      {"__umul64hi(1ull << 63, 10) + __mul64hi(-1, 1)", 4},
      {"__mul24(0xffffff, 3)", -3},
      {"__hadd(0x7fffffff, 0x7ffffffd) + __rhadd(-2, -1)", 0x7ffffffd},
      {"__sad(-3, 4, 10) + __dp4a(0x01ff0203, 0x01010101, 100)", 122},
      {"__byte_perm(0x33221100, 0x77665544, 0x1740)", 0x11774400},
      {"__funnelshift_l(0xab000000, 0x12, 40)", 0x12ab},
      {"__funnelshift_rc(1, 2, 40)", 2},
      {"min(-1, 1u) + abs(-5ll)", 6},
      {"__float_as_int(-2.0f)", -0x40000000},
      {"__double2hiint(__hiloint2double(0x3ff00000, 5))", 0x3ff00000},
      {"__float2int_rn(2.5f) + 10 * __float2int_ru(2.1f) + 100 * __double2int_rd(-0.5)", -68},
      {"__float2int_rz(inf)", std::numeric_limits<int>::max()},
      {"__float2ll_rn(-inf)", std::numeric_limits<long long>::min()},
      {"__float2uint_rn(-3.0f) + __float2int_rn(nan)", 0},
      {"__float_as_int(__fadd_ru(1, 1e-30f))", 0x3f800001},
      {"__float_as_int(__fsub_rz(1, 1e-30f))", 0x3f7fffff},
      {"__float_as_int(__fdiv_rd(1, 3))", 0x3eaaaaaa},
      {"__float_as_int(__fmul_rn(1e-30f, 1e-10f))", 71362},
      {"__int2float_ru(16777217) - __double2float_rd(16777217.9)", 2},
      {"!!isnan(nan) + 2 * !!isinf(-inf) + 4 * !!isfinite(inf) + 8 * !!signbit(-inf)", 11},
      {"isnan(erfinv(2.0)) && isnan(erfcinv(-1.0)) && isnan(cyl_bessel_i0(nan))", 1}};
  const std::vector<long long> values = evaluate(rig, "long long", cases);
  for (std::size_t i = 0; i < cases.size(); ++i) {
    INFO(cases[i].expression);
    CHECK(values[i] == cases[i].value);
  }
}

}  // namespace
}  // namespace kiln::test
