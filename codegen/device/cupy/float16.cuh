#pragma once

#include <cupy/carray.cuh>
#if __has_include(<cuda_fp16.h>)
#include <cuda_fp16.h>
#endif
