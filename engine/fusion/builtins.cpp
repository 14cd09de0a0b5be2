// The table of built-in ufuncs. Eager calls and fused ones both take their code from here.
#include "engine/fusion/builtins.hpp"

#include "engine/fusion/ufunc.hpp"

namespace kiln::detail {
namespace {

/// A loop for each letter of `letters`. In `types`, T stands for the letter and R for its real
/// part.
struct Loops {
  std::string_view types;
  std::string letters;
  std::string operation;  ///< Empty where NumPy refuses these types.
};

struct Row {
  std::string name;
  std::vector<Loops> loops;
  Promotion promotion = Promotion::usual;
};

std::vector<Row> table() {
  using enum Promotion;
  // Each list is in the order in which NumPy tries it.
  const std::string ints = "bBhHiIlL";
  const std::string reals = "eEfd";
  const std::string complexes = "FD";
  const std::string inexact = reals + complexes;
  const std::string numbers = ints + inexact;
  const std::string bits = "?" + ints;
  const std::string all = "?" + numbers;

  const auto wrapped = [](const std::string& op) {
    return "out0 = kiln_np::wrapping(in0) " + op + " kiln_np::wrapping(in1)";
  };
  const auto math = [](const char* name, const std::string& function, const std::string& letters) {
    return Row{name, {{"T->T", letters, "out0 = " + function + "(+in0)"}}};
  };
  const auto math2 = [&](const char* name, const std::string& function) {
    return Row{name, {{"TT->T", reals, "out0 = " + function + "(+in0, +in1)"}}};
  };
  const auto rounding = [&](const std::string& name) {
    return Row{name, {{"T->T", bits, "out0 = in0"}, {"T->T", reals, "out0 = " + name + "(+in0)"}}};
  };
  const auto test = [&](const std::string& name, const std::string& letters) {
    return Row{name, {{"T->?", letters, "out0 = " + name + "(+in0)"}}};
  };
  const auto compare = [&](const char* name, const std::string& op) {
    const std::string plain = "out0 = in0 " + op + " in1";
    const std::string mixed = "out0 = kiln_np::order(in0, in1) " + op + " 0";
    return Row{name,
               {{"TT->?", "?bBhHiI", plain},
                // A Python integer is an int64, and comparing as one would slow narrow arrays.
                {"Tl->?", "hH", "out0 = in0 " + op + " kiln_np::nearest_int(in1)"},
                {"lT->?", "hH", "out0 = kiln_np::nearest_int(in0) " + op + " in1"},
                {"TT->?", "lL", plain},
                {"lT->?", "L", mixed},
                {"Tl->?", "L", mixed},
                {"TT->?", inexact, plain}},
               comparison};
  };
  const std::string divmod = "const auto parts = kiln_np::divmod(in0, in1); ";
  const std::string shift_fits = "out0 = kiln_np::wrapping(in1) < 8 * sizeof(in0) ? ";

  return {
      {"add", {{"TT->T", all, wrapped("+")}}, arithmetic},
      {"subtract", {{"TT->T", "?", ""}, {"TT->T", numbers, wrapped("-")}}, arithmetic},
      {"multiply", {{"TT->T", all, wrapped("*")}}, arithmetic},
      {"divide",
       {{"Tl->d", "lL", "out0 = double(in0) / double(in1)"},
        {"TT->T", "e", "out0 = kiln_np::divide_float16(in0, in1)"},
        {"TT->T", "Efd" + complexes, "out0 = in0 / in1"}},
       arithmetic},
      {"floor_divide", {{"TT->T", ints + reals, divmod + "out0 = parts.quotient"}}, arithmetic},
      {"remainder", {{"TT->T", ints + reals, divmod + "out0 = parts.remainder"}}, arithmetic},
      {"divmod",
       {{"TT->TT", ints + reals, divmod + "out0 = parts.quotient; out1 = parts.remainder"}},
       arithmetic},
      {"fmod",
       {{"TT->T", ints,
         "out0 = in1 == 0 || (kiln_np::is_negative(in1) && in1 == -1) ? 0 : in0 % in1"},
        {"TT->T", reals, "out0 = fmod(+in0, +in1)"}}},
      {"power",
       {{"TT->T", ints, "out0 = kiln_np::integer_power(in0, in1)"},
        {"TT->T", reals, "out0 = in1 == 2 ? in0 * in0 : pow(+in0, +in1)"},
        {"TT->T", complexes, "out0 = pow(in0, in1)"}},
       arithmetic},
      {"negative",
       {{"T->T", "?", ""}, {"T->T", numbers, "out0 = -kiln_np::wrapping(in0)"}},
       arithmetic},
      {"positive", {{"T->T", all, "out0 = in0"}}, arithmetic},
      {"absolute",
       {{"T->T", bits, "out0 = kiln_np::is_negative(in0) ? -kiln_np::wrapping(in0) : in0"},
        {"T->T", reals, "out0 = fabs(+in0)"},
        {"T->R", complexes, "out0 = abs(in0)"}},
       arithmetic},
      {"sign",
       {{"T->T", "?", ""},
        {"T->T", ints, "out0 = (in0 != 0) - 2 * kiln_np::is_negative(in0)"},
        {"T->T", reals, "out0 = in0 != in0 ? +in0 : (in0 > 0) - (in0 < 0)"},
        {"T->T", complexes, "out0 = kiln_np::direction(in0)"}}},
      {"square", {{"T->T", numbers, "out0 = kiln_np::wrapping(in0) * kiln_np::wrapping(in0)"}}},
      {"reciprocal",
       {{"T->T", ints, "out0 = in0 == 0 ? 0 : 1 / in0"},
        {"T->T", reals, "out0 = 1 / in0"},
        {"T->T", complexes, "out0 = kiln_np::reciprocal(in0)"}}},
      {"conjugate",
       {{"T->T", ints + reals, "out0 = in0"}, {"T->T", complexes, "out0 = conj(in0)"}}},
      {"real", {{"T->T", bits + reals, "out0 = in0"}, {"T->R", complexes, "out0 = in0.real()"}}},
      {"imag", {{"T->T", bits + reals, "out0 = 0"}, {"T->R", complexes, "out0 = in0.imag()"}}},
      {"copy", {{"T->T", all, "out0 = in0"}}},

      {"maximum", {{"TT->T", all, "out0 = kiln_np::maximum(in0, in1)"}}},
      {"minimum", {{"TT->T", all, "out0 = kiln_np::minimum(in0, in1)"}}},
      {"fmax", {{"TT->T", all, "out0 = in0 >= in1 || in1 != in1 ? in0 : in1"}}},
      {"fmin", {{"TT->T", all, "out0 = in0 <= in1 || in1 != in1 ? in0 : in1"}}},
      {"clip", {{"TTT->T", all, "out0 = kiln_np::minimum(kiln_np::maximum(in0, in1), in2)"}}},
      {"where", {{"?TT->T", all, "out0 = in0 ? in1 : in2"}}, selection},

      compare("equal", "=="),
      compare("not_equal", "!="),
      compare("less", "<"),
      compare("less_equal", "<="),
      compare("greater", ">"),
      compare("greater_equal", ">="),
      {"logical_and", {{"TT->T", "?", "out0 = in0 && in1"}}, logical},
      {"logical_or", {{"TT->T", "?", "out0 = in0 || in1"}}, logical},
      {"logical_xor", {{"TT->T", "?", "out0 = in0 != in1"}}, logical},
      {"logical_not", {{"T->T", "?", "out0 = !in0"}}, logical},
      {"bitwise_and", {{"TT->T", bits, "out0 = in0 & in1"}}, arithmetic},
      {"bitwise_or", {{"TT->T", bits, "out0 = in0 | in1"}}, arithmetic},
      {"bitwise_xor", {{"TT->T", bits, "out0 = in0 ^ in1"}}, arithmetic},
      {"invert", {{"T->T", "?", "out0 = !in0"}, {"T->T", ints, "out0 = ~in0"}}, arithmetic},
      {"left_shift",
       {{"TT->T", ints, shift_fits + "kiln_np::wrapping(in0) << in1 : 0"}},
       arithmetic},
      {"right_shift",
       {{"TT->T", ints, shift_fits + "in0 >> in1 : -kiln_np::is_negative(in0)"}},
       arithmetic},

      test("isnan", inexact),
      test("isinf", inexact),
      test("isfinite", inexact),
      test("signbit", reals),
      rounding("floor"),
      rounding("ceil"),
      rounding("trunc"),
      math("rint", "rint", inexact),
      math("fabs", "fabs", reals),
      math("sqrt", "sqrt", inexact),
      math("cbrt", "cbrt", reals),
      {"exp",
       {{"T->T", "e", "out0 = kiln_np::exp_float16(in0)"},
        {"T->T", "Efd" + complexes, "out0 = exp(+in0)"}}},
      {"exp2",
       {{"T->T", reals, "out0 = exp2(+in0)"},
        {"T->T", complexes, "out0 = exp(in0 * decltype(in0.real())(0.693147180559945309))"}}},
      math("expm1", "expm1", inexact),
      math("log", "log", inexact),
      math("log2", "log2", inexact),
      math("log10", "log10", inexact),
      math("log1p", "log1p", inexact),
      math("sin", "sin", inexact),
      math("cos", "cos", inexact),
      math("tan", "tan", inexact),
      math("arcsin", "asin", inexact),
      math("arccos", "acos", inexact),
      math("arctan", "atan", inexact),
      math("sinh", "sinh", inexact),
      math("cosh", "cosh", inexact),
      math("tanh", "tanh", inexact),
      math("arcsinh", "asinh", inexact),
      math("arccosh", "acosh", inexact),
      math("arctanh", "atanh", inexact),
      math("deg2rad", "decltype(+in0)(0.017453292519943295) * ", reals),
      math("rad2deg", "decltype(+in0)(57.29577951308232) * ", reals),
      math2("arctan2", "atan2"),
      math2("hypot", "kiln::hypotenuse"),
      math2("copysign", "copysign"),
      math2("logaddexp", "kiln_np::log_add_exp"),
      {"nextafter", {{"TT->T", reals, "out0 = nextafter(in0, in1)"}}},
  };
}

}  // namespace

FunctionStates builtin_ufuncs() {
  FunctionStates ufuncs;
  for (const Row& row : table()) {
    std::vector<Loop> loops;
    for (const auto& [pattern, letters, operation] : row.loops) {
      for (const char letter : letters) {
        std::string types(pattern);
        std::ranges::replace(types, 'T', letter);
        std::ranges::replace(types, 'R', letter == 'F' ? 'f' : 'd');
        loops.emplace_back(parse_loop(row.name, types)).operation = operation;
      }
    }
    ufuncs.push_back(make_ufunc(std::move(loops), row.promotion));
  }
  return ufuncs;
}

}  // namespace kiln::detail
