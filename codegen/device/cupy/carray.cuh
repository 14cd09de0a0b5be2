// Code written for CuPy 13 and earlier expects float16 here too.
#pragma once

#include <kiln/carray.cuh>
#include <kiln/cupy_helpers.cuh>
#include <kiln/float16.cuh>
#include <kiln/half_math.cuh>

#ifndef M_PI
#define M_PI 3.14159265358979323846
#endif
