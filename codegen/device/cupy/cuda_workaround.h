// Lets code spell libcu++'s traits, limits, pairs and tuples with `std::`.
#pragma once

#include <cuda/std/limits>
#include <cuda/std/tuple>
#include <cuda/std/type_traits>
#include <cuda/std/utility>
#include <limits>
#include <type_traits>
