#pragma once

#include <kiln/integers.cuh>
