#pragma once

#include <kiln/base.cuh>

namespace kiln {

/// `_ind`, `_in_ind` or `_out_ind` for code that asks only for the size, and so serves every rank.
struct LoopSize {
  ptrdiff_t count;

  KILN_DEVICE ptrdiff_t size() const { return count; }
};

}  // namespace kiln
