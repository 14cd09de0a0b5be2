// Integers that a kernel would get wrong in silence: a negative exponent, and a weak one that its
// own dtype or an array's cannot hold. A kernel could report them only if the call waited for it,
// so the host works out those that follow from the call's numbers and extents.
#pragma once

#include "engine/fusion/graph.hpp"

namespace kiln::detail {

class ShapedGraph;

class NumberChecks {
 public:
  using Integer = __int128_t;  ///< Wide enough to show that 64 bits overflow.
  /// Gives a value from those of the earlier steps and from the call's inputs, or throws.
  using Step = std::function<Integer(std::span<const Integer>, std::span<const Term>)>;

  NumberChecks() = default;
  explicit NumberChecks(const ShapedGraph& graph);

  void run(std::span<const Term> inputs) const;

 private:
  std::vector<Step> steps_;
};

}  // namespace kiln::detail
