// The float infinity and NaN, in the spelling that each compiler takes as a constant expression.
#pragma once

#ifdef KILN_CPU
#define KILN_INFINITY __builtin_huge_valf()
#define KILN_NAN __builtin_nanf("")
#else
#define KILN_INFINITY (1.0f / 0.0f)
#define KILN_NAN (0.0f / 0.0f)
#endif
