// CUDA's bfloat16 types and their common functions, for the CPU device.
#pragma once

#include "cuda_fp16.h"

#define __CUDA_BF16_H__
#define KILN_HALF __nv_bfloat16
#define KILN_PAIR __nv_bfloat162
#define KILN_RAW __nv_bfloat16_raw
#define KILN_FRACTION_BITS 7
#define KILN_NAME(before, after) before##bfloat16##after
#define KILN_TO_PAIR __bfloat162bfloat162
#include "kiln/cpu/half_api.cuh"

typedef __nv_bfloat16 nv_bfloat16;
typedef __nv_bfloat162 nv_bfloat162;
