// Scales every other element in place: an output starts with its old value, and can be any view.
#include <kiln/kiln.hpp>

#include <iostream>

int main() try {
  const kiln::Engine engine;
  const kiln::Kernel scale = engine.elementwise(
      {.name = "scale", .in_params = "T factor", .out_params = "T x", .operation = "x *= factor"});
  const kiln::Array x = engine.upload(std::vector<float>{1, 2, 3, 4});

  scale(10, x.slice(0, {.step = 2}));
  const std::vector<float> scaled = x.to_vector<float>();
  std::cout << scaled[0] << ' ' << scaled[1] << ' ' << scaled[2] << ' ' << scaled[3] << '\n';
  return scaled == std::vector<float>{10, 2, 30, 4} ? 0 : 1;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
