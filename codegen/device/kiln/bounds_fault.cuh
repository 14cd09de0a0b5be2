// What a kernel tells the host about its first index out of bounds. Both include this file.
#pragma once

namespace kiln {

struct BoundsFault {
  unsigned happened;
  int axis;  ///< -1 for a position in the whole array.
  const void* data;
  long long index;
  long long extent;
};

}  // namespace kiln
