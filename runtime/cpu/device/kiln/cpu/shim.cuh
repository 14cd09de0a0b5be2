// Gives the host's compiler what NVRTC gives a source that includes nothing. It precedes every
// source, so it leaves out the standard library, whose parsing would triple a compile's time.
#pragma once
#pragma GCC system_header

// clang-format off
#include "language.cuh"
#include "vector_types.cuh"
#include "threads.cuh"
#include "warp.cuh"
#include "memory.cuh"
#include "integer.cuh"
#include "special_functions.cuh"
#include "math.cuh"
#include "float_intrinsics.cuh"
#include "launch.cuh"
// clang-format on
