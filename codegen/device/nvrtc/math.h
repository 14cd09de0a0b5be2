#pragma once

#include <kiln/constants.cuh>
#include <kiln/mixed_math.cuh>
