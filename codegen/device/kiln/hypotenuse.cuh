#pragma once

#include <kiln/base.cuh>

namespace kiln {

/// CUDA's own may round past the largest real.
template <typename Real>
KILN_DEVICE Real hypotenuse(Real a, Real b) {
  const Real length = ::hypot(a, b), bound = ::fabs(a) + ::fabs(b);
  return length > bound ? bound : length;
}

}  // namespace kiln
