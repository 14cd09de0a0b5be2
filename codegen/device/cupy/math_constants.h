#pragma once

#include <kiln/cudart_constants.cuh>
