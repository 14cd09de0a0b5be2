#pragma once

#include <kiln/complex.cuh>
#include <kiln/complex_math.cuh>
