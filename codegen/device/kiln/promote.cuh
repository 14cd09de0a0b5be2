// The type in which C++ does arithmetic on a number. The 16-bit reals promote to float.
#pragma once

namespace kiln {

int promote(int);
unsigned promote(unsigned);
long promote(long);
unsigned long promote(unsigned long);
long long promote(long long);
unsigned long long promote(unsigned long long);
float promote(float);
double promote(double);

/// Ill-formed unless `Value` is a real number or an integer.
template <typename Value>
using Promoted = decltype(promote(*static_cast<const Value*>(nullptr)));

}  // namespace kiln
