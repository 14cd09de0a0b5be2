#pragma once

#include <kiln/engine.hpp>
#include <kiln/error.hpp>
