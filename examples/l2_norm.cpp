// The L2 norm of each row: map, reduce and post-map in one pass.
#include <kiln/kiln.hpp>

#include <iostream>

int main() try {
  const kiln::Engine engine;
  const kiln::Kernel l2norm = engine.reduction({.name = "l2norm",
                                                .in_params = "T x",
                                                .out_params = "T y",
                                                .map_expr = "x * x",
                                                .reduce_expr = "a + b",
                                                .post_map_expr = "y = sqrt(a)",
                                                .identity = "0"});
  const kiln::Array x = engine.upload(std::vector<float>{3, 4, 5, 12}, {2, 2});

  const std::vector<float> norms = l2norm(x, kiln::axis(1)).to_vector<float>();
  std::cout << norms[0] << ' ' << norms[1] << '\n';
  return norms == std::vector<float>{5, 13} ? 0 : 1;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
