// A column and a row broadcast to the table of their squared differences.
#include <kiln/kiln.hpp>

#include <iostream>

int main() try {
  const kiln::Engine engine;
  const kiln::Kernel squared_difference =
      engine.elementwise({.name = "squared_difference",
                          .in_params = "T x, T y",
                          .out_params = "T z",
                          .operation = "z = (x - y) * (x - y)"});
  const kiln::Array column = engine.upload(std::vector{0, 10}, {2, 1});
  const kiln::Array row = engine.upload(std::vector{1, 2, 3});

  const kiln::Array table = squared_difference(column, row);
  const std::vector<int> values = table.to_vector<int>();
  std::cout << "shape " << kiln::to_string(table.shape()) << ", last element " << values.back()
            << '\n';
  return values == std::vector{1, 4, 9, 81, 64, 49} ? 0 : 1;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
