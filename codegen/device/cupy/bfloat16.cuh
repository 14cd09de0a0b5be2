#pragma once

#include <cupy/carray.cuh>
#include <kiln/bfloat16.cuh>
#if __has_include(<cuda_bf16.h>)
#include <cuda_bf16.h>
#endif
