#pragma once

#include <kiln/base.cuh>
