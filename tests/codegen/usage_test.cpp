#include "codegen/usage.hpp"

#include "codegen/includes.hpp"
#include "codegen/tokenizer.hpp"
#include "tests/support/catch.hpp"

namespace kiln::codegen {
namespace {

Usage usage_of(std::string operation, std::string preamble = "") {
  return lower(ElementwiseDefinition{"k", "T x", "T y", std::move(operation), std::move(preamble)})
      .usage;
}

bool only_at_i(std::string operation, std::string preamble = "") {
  return lower(PointerElementwiseDefinition{"k", "float *x, float *y", std::move(operation),
                                            std::move(preamble)})
      .usage.only_at_i;
}

}  // namespace

TEST_CASE("comments and literals hide their contents") {
  std::vector<std::string_view> texts;
  for (const Token& token :
       tokenize("a /* b */ += 1.5e-3f // c \\\n d\n\"e\\\" f\" R\"x(g)\")x\" '\"' >>=")) {
    texts.push_back(token.text);
  }
  CHECK(texts == std::vector<std::string_view>{"a", "+=", "1.5e-3f", R"("e\" f")", "R\"x(g)\")x\"",
                                               "'\"'", ">>="});
  for (const std::string_view unfinished : {"/* a", "\"a\\", "R\"(a", "R\"", "'"}) {
    CHECK(tokenize(unfinished).size() <= 2);
  }
  CHECK(tokenize("R\"no raw string\"").front().is_identifier());
}

TEST_CASE("the position is tracked only if the code may see it") {
  CHECK(usage_of("y = x + i").position);
  CHECK(usage_of("y = AT", "#define AT i").position);
  CHECK(usage_of("y = AT", "#include \"mine.h\"").position);
  CHECK(usage_of("y = AT", "#include \"cuda_tools.h\"").position);
  CHECK(usage_of("y = _ind.get()[0]").position);
  CHECK_FALSE(usage_of("y = _ind.size() // i").position);
  CHECK_FALSE(usage_of("y = f(x)", "T f(T i) { return i; }").position);
  CHECK_FALSE(usage_of("y = x", "#include <cupy/complex.cuh>").position);
}

TEST_CASE("the names that a header's macros use are supplied, and are part of the key") {
  const auto with_header = [](std::string_view header) {
    Program program = lower(ElementwiseDefinition{"k", "T x", "T y", "y = M", "#include <m.h>"});
    heed_headers(program, header, true);
    return program;
  };
  CHECK_FALSE(with_header("#define M x").sees_rank());
  CHECK(with_header("#define M x").macros.empty());
  CHECK(with_header("#define M _ind.get()[0]").usage.coordinates);
  CHECK(with_header("#define M _raw_x[0]").usage.parameters[0].as_array);
  CHECK(with_header("#define M _raw_x[0]").macros != with_header("#define M _raw_y[0]").macros);
}

TEST_CASE("what looks like an include within a header's name is none") {
  const std::vector<Include> includes = find_includes("#include <__has_include(<a>\n#include B");
  REQUIRE(includes.size() == 2);
  CHECK(includes[0].name() == "__has_include(<a");
  CHECK(includes[1].spelling.empty());
}

TEST_CASE("code that was read from a file may start with a byte order mark") {
  CHECK(usage_of("y = AT", "\xEF\xBB\xBF#include <at.h>").position);
  CHECK(lower(ElementwiseDefinition{.operation = "\xEF\xBB\xBFreturn"}).code.operation == "return");
}

TEST_CASE("an operand whose address may be taken stays in memory") {
  const auto x_in_memory = [](const Usage& usage) { return usage.parameters[0].in_memory; };
  CHECK(x_in_memory(usage_of("y = (&x)[1]")));
  CHECK(x_in_memory(usage_of("y = *((const char*)&(x) + 1)")));
  CHECK(x_in_memory(usage_of("y = NEXT(x)", "#define NEXT(v) (&v)[1]")));
  CHECK(x_in_memory(usage_of("const T& r = x; y = (&r)[1]")));
  CHECK(x_in_memory(usage_of("y = _raw_x[i + 1]")));
  CHECK(x_in_memory(usage_of("y = *&(table[(&x)[1]])")));
  CHECK(x_in_memory(usage_of("y = (&(y ? table[0] : x))[1]")));
  for (const char* const operation :
       {"auto&& r = x; y = (&r)[1]", "decltype(x)& r = x; y = (&r)[1]",
        "const T& __restrict__ r = x; y = (&r)[1]", "y = (&const_cast<T&>(x))[1]",
        "y = (&(y > 0 ? y : x))[1]", "y = (&same(x))[1]", "y = __builtin_addressof(x)[1]"}) {
    INFO(operation);
    CHECK(x_in_memory(usage_of(operation)));
  }
  CHECK(x_in_memory(usage_of("y = f(x)", "template <class U> T f(U&& v) { return (&v)[1]; }")));
  CHECK(x_in_memory(usage_of("y = *(HERE + 1)", "#define HERE &x")));
  ElementwiseDefinition with_option{"k", "T x", "T y", "y = NEXT(x)"};
  with_option.options = {"-DNEXT(v)=(&v)[1]"};
  CHECK(x_in_memory(lower(with_option).usage));
  CHECK_FALSE(x_in_memory(usage_of("y = 3 & x & y")));
  CHECK_FALSE(x_in_memory(usage_of("y = f(x)", "T f(const complex<T>& z) { return z.real(); }")));
  CHECK_FALSE(x_in_memory(usage_of("y = (y >> 4) & x; y = (y ^ x) & (x | y)")));
  CHECK_FALSE(x_in_memory(usage_of("atomicAdd(&(counts[x]), 1)")));
  CHECK_FALSE(x_in_memory(usage_of("y = _raw_x.shape()[0]")));
}

TEST_CASE("pointers leave memory only when that is surely safe") {
  CHECK(only_at_i("y[i] = 2 * x[i] + i"));
  CHECK(only_at_i("y[i] = sin(i) * x[i]"));
  CHECK(only_at_i("y[i] = y[i] & x[i]"));
  for (const char* const unsafe :
       {"y[i] = x[i + 1]", "y[i] = *x", "++i; y[i] = x[i]", "size_t& j = i; ++j; y[i] = x[i]",
        "atomicAdd(&y[i], x[i])", "for (int i = 0; i < 3; ++i) y[i] = x[i]"}) {
    INFO(unsafe);
    CHECK_FALSE(only_at_i(unsafe));
  }
  CHECK_FALSE(only_at_i("step(i); y[i] = x[i]", "void step(size_t& k) { ++k; }"));
}

TEST_CASE("C declarations have C's types") {
  const std::vector<Parameter> parameters = parse_c_parameters(
      "unsigned long n, const float *__restrict__ x, int16_t y[], pycuda::complex<double> z");
  REQUIRE(parameters.size() == 4);
  CHECK(parameters[0].dtype == DType::uint64);
  CHECK(parameters[1].dtype == DType::float32);
  CHECK_FALSE(parameters[1].is_written);
  CHECK(parameters[2].dtype == DType::int16);
  CHECK(parameters[2].is_written);
  CHECK(parameters[3].dtype == DType::complex128);
  test::check_fails(ErrorKind::value, {"float **x"}, [] { parse_c_parameters("float **x"); });
  CHECK(parse_c_parameters("::cuda::std::int8_t x").at(0).dtype == DType::int8);
  test::check_fails(ErrorKind::type, {"no dtype"}, [] { parse_c_parameters("1 '>' a::float x"); });
}

}  // namespace kiln::codegen
