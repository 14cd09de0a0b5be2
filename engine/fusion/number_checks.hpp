// Integers that NumPy refuses: a negative exponent, and a weak one that an array's dtype cannot
// hold. A kernel could report them only if the call waited for it, so the host checks those that
// follow from the call's numbers by sums and constant multiples.
#pragma once

#include "engine/fusion/graph.hpp"

namespace kiln::detail {

/// A constant, plus multiples of a call's numbers. Doubles cannot wrap, and are exact wherever a
/// dtype narrower than 64 bits ends.
struct LinearForm {
  double constant = 0;
  std::map<int, double> factors{};  ///< By the position of the argument.
};

struct NumberCheck {
  LinearForm number;
  std::optional<DType> must_fit;  ///< Absent for an exponent.

  void run(std::span<const Term> inputs) const;
};

/// Those that each call must run. The checks of constants run at once.
std::vector<NumberCheck> number_checks(const ExprGraph& graph);

}  // namespace kiln::detail
