#pragma once

#include <kiln/complex_math.cuh>
