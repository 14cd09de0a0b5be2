#include <kiln/precompile.hpp>

#include <random>

#include "cache/digest.hpp"
#include "cache/file.hpp"
#include "codegen/device_headers.hpp"
#include "engine/common_variants.hpp"
#include "tests/support/engine.hpp"

namespace kiln::test {
namespace {

const ElementwiseDefinition add{"add", "T x, T y", "T z", "z = x + y"};
const ReductionDefinition sum = sum_definition();

std::set<std::string> precompiled_variants(const Definition& definition, DType dtype) {
  const codegen::Program program = codegen::lower(definition);
  std::set<std::string> variants;
  for (const auto& signature :
       detail::signatures_of({.definition = definition, .types = {{{"T", dtype}}}}, program)) {
    variants.merge(detail::common_variants(program, signature));
  }
  return variants;
}

/// Tiny and huge extents are equally likely, and so are all alignments.
std::int64_t random_extent(std::mt19937& random, int max_log) {
  const auto extent = std::llround(std::exp2(std::uniform_real_distribution<>(1, max_log)(random)));
  const std::int64_t unit = std::int64_t{1} << random() % 5;
  return extent < unit ? extent : extent / unit * unit;
}

TEST_CASE("the default variants cover contiguous maps and whole, row and column reductions") {
  const DType dtype = GENERATE(DType::uint8, DType::float16, DType::float32, DType::float64);
  const Kernel map = engine().kernel(add);
  const Kernel reduction = engine().kernel(sum);
  std::set<std::string> bundled = precompiled_variants(add, dtype);
  bundled.merge(precompiled_variants(sum, dtype));

  std::set<std::string> missed;
  const auto check = [&](const Plan& plan) {
    if (!bundled.contains(plan.variant)) missed.insert(plan.variant);
  };
  std::mt19937 random(1);
  for (int round = 0; round < 2000; ++round) {
    const std::int64_t one = random_extent(random, 24);
    const std::int64_t other = random_extent(random, 27 - std::ilogb(one));
    const ArgumentSpec x{dtype, round % 2 == 0 ? Dims{one, other} : Dims{other, one}};
    check(map.plan(std::array{x, x}, {}, "sm_90"));
    check(map.plan(std::array{ArgumentSpec{dtype}, x}, {}, "sm_90"));
    for (const Dims& axes : {Dims{0}, Dims{1}, Dims{0, 1}}) {
      CallOptions options;
      options.axes = axes;
      check(reduction.plan(std::array{x}, options, "sm_90"));
    }
  }
  CAPTURE(missed);
  CHECK(missed.empty());
}

TEST_CASE("the default variants include the general one of any layout") {
  std::mt19937 random(2);
  for (const Definition& definition : {Definition(add), Definition(sum)}) {
    const Kernel kernel = general_engine().kernel(definition);
    const auto bundled = precompiled_variants(definition, DType::float32);
    for (int round = 0; round < 200; ++round) {
      ArgumentSpec x{DType::float32, Dims{}, Dims{}, std::int64_t{4} * (round % 4)};
      for (int axis = 0; axis < round % 9; ++axis) {
        x.shape->push_back(1 + static_cast<int>(random() % 5));
        x.strides->push_back(4 * (static_cast<std::int64_t>(random() % 9) - 2));
      }
      const std::vector arguments(kernel.parameters().size() - 1, x);
      CallOptions options;
      if (arguments.size() == 1 && round % 9 > 1) options.axes = Dims{round % 2};
      CHECK(bundled.contains(kernel.plan(arguments, options, "sm_90").variant));
    }
  }
}

TEST_CASE("a bundle's code serves later GPUs, but no other generator") {
  const TemporaryFolder folder;
  const RawDefinition raw{"extern \"C\" __global__ void one(int* p) { *p = 1; }"};
  const auto path = folder.path() / "raw.kilnb";
  const auto report = precompile(std::array{KernelEntry{"one", raw}}, {{"sm_80"}, path},
                                 {.cache_dir = folder.path() / "built"});
  REQUIRE(report.failures.empty());

  std::string bundle = cache::read_file(path);
  const auto compile = [&](const char* arch, bool may_compile = false) {
    const Engine engine({.cache_dir = folder.path() / "deployed",
                         .embedded_bundles = {bundle},
                         .may_compile = may_compile});
    CompiledVariant code = engine.raw_module(raw).compile(arch);
    CHECK(engine.stats().compiles == (may_compile ? 1 : 0));
    return code;
  };
  const CompiledVariant own = compile("sm_80");
  CHECK(own.image.starts_with("\177ELF"));
  CHECK(compile("sm_86").image == own.image);
  CHECK(compile("sm_90").image == own.ptx);
  check_fails(ErrorKind::unavailable, {"sm_75", "are for sm_80"}, [&] { compile("sm_75"); });

  // The same bundle, as a Kiln with another generator would have written it.
  const std::string_view ours = codegen::device_headers().digest;
  for (auto at = bundle.find(ours); at != std::string::npos; at = bundle.find(ours))
    bundle[at] = '-';
  const std::size_t body = bundle.find('\n') + 1;
  bundle.replace(body - 1 - cache::Digest::hex_size, cache::Digest::hex_size,
                 cache::Digest::of(bundle.substr(body)).hex());
  check_fails(ErrorKind::unavailable, {"another version of Kiln"}, [&] { compile("sm_80"); });
  CHECK(compile("sm_80", true).image == own.image);
}

}  // namespace
}  // namespace kiln::test
