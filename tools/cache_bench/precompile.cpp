// Times precompiling a bundle for sm_90 on 1, 2, 4 and 8 cores, and the rerun that has nothing to
// do.
#include <fmt/core.h>
#include <kiln/precompile.hpp>

#include <thread>

#include "tools/cache_bench/support.hpp"

namespace {

using kiln::cache_bench::ScratchFolder;
using kiln::cache_bench::seconds_of;

constexpr const char* kernels = R"json({"kernels": [
  {"name": "axpy", "kind": "elementwise", "in_params": "T a, T x, T y", "out_params": "T z",
   "operation": "z = a * x + y", "scalars": ["a"],
   "types": {"T": ["float16", "float32", "float64", "int32", "int64"]}},
  {"name": "l2norm", "kind": "reduction", "in_params": "T x", "out_params": "T y",
   "map_expr": "x * x", "reduce_expr": "a + b", "post_map_expr": "y = sqrt(a)", "identity": "0",
   "types": {"T": ["float16", "bfloat16", "float32", "float64", "complex64", "complex128"]}}]})json";

}  // namespace

int main() try {
  const auto file = kiln::KernelFile::parse(kernels, "the benchmark");
  fmt::print("{:>5}{:>10}{:>10}{:>18}{:>10}\n", "cores", "variants", "cold s", "x one core / N",
             "rerun s");
  double on_one_core = 0;
  for (unsigned jobs = 1; jobs <= std::min(8U, std::thread::hardware_concurrency()); jobs *= 2) {
    const ScratchFolder folder;
    kiln::PrecompileReport report;
    const auto precompile = [&] {
      report = kiln::precompile(file.kernels,
                                {{"sm_90"}, folder.path() / "bundle", jobs, /*may_fork=*/true},
                                {.cache_dir = folder.path()});
      if (!report.failures.empty()) throw std::runtime_error(report.failures.front());
    };
    const double cold = seconds_of(precompile);
    if (jobs == 1) on_one_core = cold;
    fmt::print("{:>5}{:>10}{:>10.2f}{:>18.2f}{:>10.3f}\n", jobs, report.variants, cold,
               cold * jobs / on_one_core, seconds_of(precompile));
  }
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
