// A program that needs no compiler where it runs: kiln_add_bundle() has compiled its kernels in.
#include <kiln/kernel_file.hpp>
#include <kiln/kiln.hpp>

#include <iostream>

#include "bundled_kernels.hpp"

int main() try {
  const kiln::Engine engine({.embedded_bundles = {bundled_kernels()}, .may_compile = false});
  const auto file = kiln::KernelFile::parse(bundled_kernels(), "the embedded bundle");
  const kiln::Kernel axpy = engine.kernel(std::get<kiln::Definition>(file.find("axpy").definition));

  const kiln::Array x = engine.upload(std::vector<float>{1, 2, 3});
  const kiln::Array y = engine.upload(std::vector<float>{10, 20, 30});
  const std::vector<float> z = axpy(2.0, x, y).to_vector<float>();

  std::cout << "2 * x + y = " << z[0] << ' ' << z[1] << ' ' << z[2] << ", with "
            << engine.stats().compiles << " compiles\n";
  return z == std::vector<float>{12, 24, 36} ? 0 : 1;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
