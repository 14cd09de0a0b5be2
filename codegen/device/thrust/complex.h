// In place of the toolkit's, whose thrust::complex would clash with that of the arrays.
#pragma once

#include <kiln/complex_math.cuh>
