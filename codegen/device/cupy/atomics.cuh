#pragma once

#include <cupy/carray.cuh>
#include <kiln/atomics.cuh>
