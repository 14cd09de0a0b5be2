#include <fmt/core.h>
#include <unistd.h>
#include <kiln/precompile.hpp>

#include "tools/cli/commands.hpp"

namespace kiln::cli {
namespace {

void draw_progress(std::size_t done, std::size_t total) {
  constexpr std::size_t width = 40;
  fmt::print(stderr, "\r[{:<{}}] {}/{}", std::string(width * done / total, '='), width, done,
             total);
  if (done == total) fmt::print(stderr, "\r\033[K");
}

}  // namespace

int precompile(const PrecompileRequest& request) {
  std::vector<KernelEntry> kernels;
  std::vector<std::filesystem::path> bundles;
  for (const std::string& path : request.files) {
    const KernelFile file = KernelFile::read(path);
    kernels.insert(kernels.end(), file.kernels.begin(), file.kernels.end());
    if (file.is_bundle) bundles.emplace_back(path);
  }
  PrecompileOptions options{request.archs, request.bundle, request.jobs, /*may_fork=*/true};
  if (isatty(STDERR_FILENO) != 0) options.on_progress = draw_progress;

  const PrecompileReport report = kiln::precompile(kernels, options, {.bundles = bundles});
  for (const std::string& failure : report.failures) fmt::print(stderr, "kiln: {}\n", failure);
  if (!report.failures.empty()) {
    fmt::print(stderr, "kiln: {} of {} kernels failed{}\n", report.failures.size(), kernels.size(),
               request.bundle ? ", so no bundle was written" : "");
    return 1;
  }
  fmt::print("{} variants: {} compiled, {} up to date\n", report.variants, report.compiled,
             report.variants - report.compiled);
  return 0;
}

}  // namespace kiln::cli
