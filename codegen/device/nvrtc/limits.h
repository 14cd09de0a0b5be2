#pragma once

#include <kiln/limits.cuh>
