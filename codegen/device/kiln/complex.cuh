// The global names, apart from the type because PyCUDA's kernels define their own.
#pragma once

#include <kiln/complex_type.cuh>

using thrust::complex;
using thrust::conj;
