// Multiplies two float64 arrays, element by element.
#include <kiln/kiln.hpp>

#include <iostream>

int main() try {
  const kiln::Engine engine;
  const kiln::Kernel multiply = engine.elementwise({.name = "multiply",
                                                    .in_params = "float64 x, float64 y",
                                                    .out_params = "float64 z",
                                                    .operation = "z = x * y"});
  const kiln::Array x = engine.upload(std::vector{1.0, 2.0, 3.0});
  const kiln::Array y = engine.upload(std::vector{0.5, 0.25, -4.0});

  const std::vector<double> z = multiply(x, y).to_vector<double>();
  std::cout << z[0] << ' ' << z[1] << ' ' << z[2] << '\n';
  return z == std::vector{0.5, 0.5, -12.0} ? 0 : 1;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
