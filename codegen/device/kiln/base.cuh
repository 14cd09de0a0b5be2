// What every other device header builds on. Each line here is parsed by every compile.
#pragma once

#define KILN_DEVICE __device__ __forceinline__

typedef decltype(sizeof(0)) size_t;
typedef decltype(static_cast<char*>(nullptr) - static_cast<char*>(nullptr)) ptrdiff_t;
