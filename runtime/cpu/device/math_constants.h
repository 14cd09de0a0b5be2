#pragma once

#include <cupy/math_constants.h>
