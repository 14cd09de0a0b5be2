// The names of <stdint.h>. The 64-bit ones are `long long`, as in libcu++ and as int64 arrays are.
#pragma once

#include <kiln/base.cuh>

typedef signed char int8_t;
typedef short int16_t;
typedef int int32_t;
typedef long long int64_t;
typedef unsigned char uint8_t;
typedef unsigned short uint16_t;
typedef unsigned int uint32_t;
typedef unsigned long long uint64_t;

#ifdef KILN_CPU
typedef long intptr_t;
typedef unsigned long uintptr_t;
#else
typedef long long intptr_t;
typedef unsigned long long uintptr_t;
#endif

// What nvcc, and so PyCUDA, gets from the C library.
typedef unsigned short ushort;
typedef unsigned int uint;
typedef unsigned long ulong;

#ifndef INT32_MAX
#define INT8_MIN (-0x7f - 1)
#define INT8_MAX 0x7f
#define UINT8_MAX 0xff
#define INT16_MIN (-0x7fff - 1)
#define INT16_MAX 0x7fff
#define UINT16_MAX 0xffff
#define INT32_MIN (-0x7fffffff - 1)
#define INT32_MAX 0x7fffffff
#define UINT32_MAX 0xffffffffU
#define INT64_MIN (-0x7fffffffffffffffLL - 1)
#define INT64_MAX 0x7fffffffffffffffLL
#define UINT64_MAX 0xffffffffffffffffULL
#define PTRDIFF_MAX 0x7fffffffffffffffL
#define SIZE_MAX 0xffffffffffffffffUL
#define INT32_C(value) value
#define UINT32_C(value) value##U
#define INT64_C(value) value##LL
#define UINT64_C(value) value##ULL
#endif
