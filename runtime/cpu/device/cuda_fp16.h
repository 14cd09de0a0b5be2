// CUDA's half types and their common functions, for the CPU device.
#pragma once

#define __CUDA_FP16_H__
#define KILN_HALF __half
#define KILN_PAIR __half2
#define KILN_RAW __half_raw
#define KILN_FRACTION_BITS 10
#define KILN_NAME(before, after) before##half##after
#define KILN_TO_PAIR __half2half2
#include "kiln/cpu/half_api.cuh"

#ifndef CUDA_NO_HALF
typedef __half half, nv_half, __nv_half;
typedef __half2 half2, nv_half2, __nv_half2;
#endif
