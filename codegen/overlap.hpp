#pragma once

#include "codegen/call.hpp"

namespace kiln::codegen {

/// The bytes from an array's lowest to just past its highest, relative to its first element.
struct ByteRange {
  std::int64_t begin = 0;
  std::int64_t end = 0;
};

ByteRange byte_range(const Operand& array);

/// Whether two arrays have a byte in common. Views that only interleave, as `x[::2]` and `x[1::2]`
/// do, have none. A pair too tangled to settle quickly counts as overlapping.
bool overlaps(const Operand& a, const Operand& b);

/// Two arguments whose sharing of memory would change a call's result.
struct Hazard {
  int writer;
  int other;
  ByteRange writer_bytes;
  ByteRange other_bytes;
  /// `other` is a plain input, which must read as it was before the call and so is copied. For any
  /// other pair, the kernel works straight on memory.
  bool copy_other;
  /// An update in place is safe: given one address, each element meets only itself.
  bool may_coincide;
};

/// The hazards among the first `passed` operands. New outputs have none.
std::vector<Hazard> find_hazards(const Program& program, const BoundCall& call, int passed);

}  // namespace kiln::codegen
