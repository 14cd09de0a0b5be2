// Has the compiler describe a kernel's parameters, in a table that the host reads from the module.
// It comes before the user's code, out of reach of their macros, and takes no name that they might.
#pragma once

#include <kiln/parameter_code.cuh>

struct __half;
struct __nv_bfloat16;

namespace kiln_signature {

template <typename Type>
Type& instance();

template <typename Type, bool = __is_enum(Type)>
struct Underlying {
  typedef Type Result;
};
template <typename Type>
struct Underlying<Type, true> {
  typedef __underlying_type(Type) Result;
};

template <char kind_code, int size_code>
struct Coded {
  static constexpr ElementCode element_code = {kind_code, size_code};
};

template <typename Type, typename = void>
struct Element : Coded<0, 0> {};

#define KILN_ELEMENT(Type, kind_code) \
  template <>                         \
  struct Element<Type> : Coded<kind_code, sizeof(Type)> {};

KILN_ELEMENT(bool, 'b')
KILN_ELEMENT(char, (static_cast<char>(-1) < 0 ? 'i' : 'u'))
KILN_ELEMENT(signed char, 'i')
KILN_ELEMENT(short, 'i')
KILN_ELEMENT(int, 'i')
KILN_ELEMENT(long, 'i')
KILN_ELEMENT(long long, 'i')
KILN_ELEMENT(unsigned char, 'u')
KILN_ELEMENT(unsigned short, 'u')
KILN_ELEMENT(unsigned, 'u')
KILN_ELEMENT(unsigned long, 'u')
KILN_ELEMENT(unsigned long long, 'u')
KILN_ELEMENT(float, 'f')
KILN_ELEMENT(double, 'f')

#undef KILN_ELEMENT

template <>
struct Element<__half> : Coded<'f', 2> {};
template <>
struct Element<__nv_bfloat16> : Coded<'B', 2> {};
template <typename Type>
struct Element<Type, decltype(void(Type::kiln_half_format::infinity))>
    : Coded<Type::kiln_half_format::infinity == 0x7c00 ? 'f' : 'B', 2> {};

// Any library's complex type.
template <template <typename> class Complex, typename Part>
struct Element<Complex<Part>, decltype(void(instance<Complex<Part>>().imag()))>
    : Coded<Element<Part>::element_code.kind == 'f' && sizeof(Part) >= 4 ? 'c' : 0,
            2 * sizeof(Part)> {};

/// What a pointer or a `CArray` refers to.
template <typename Type, bool constant = false>
struct Pointee : Element<Type> {
  static constexpr bool is_constant = constant;
};
template <typename Type>
struct Pointee<const Type> : Pointee<Type, true> {};
template <typename Type>
struct Pointee<volatile Type> : Pointee<Type> {};
template <typename Type>
struct Pointee<const volatile Type> : Pointee<Type, true> {};

template <typename Type>
struct Parameter {
  static constexpr ParameterCode parameter_code = {
      sizeof(Type), Element<typename Underlying<Type>::Result>::element_code, Form::value};
};
// By value, these are cuComplex.h's complex types. Behind a pointer they may be any vector.
template <>
struct Parameter<float2> {
  static constexpr ParameterCode parameter_code = {8, {'c', 8}, Form::value};
};
template <>
struct Parameter<double2> {
  static constexpr ParameterCode parameter_code = {16, {'c', 16}, Form::value};
};

template <typename Type>
struct Parameter<Type*> {
  static constexpr ParameterCode parameter_code = {sizeof(Type*), Pointee<Type>::element_code,
                                                   Form::pointer, Pointee<Type>::is_constant};
};
template <typename Type, decltype(sizeof(0)) row_length>
struct Parameter<Type (*)[row_length]> : Parameter<Type*> {};
template <typename Type>
struct Parameter<Type&> : Parameter<Type*> {};

// `CArray` is known by its template parameters, since the user may have a type of that name.
template <template <typename, int, bool, bool> class Array, typename Type, int axis_count,
          bool in_c_order, bool narrow_indices>
struct Parameter<Array<Type, axis_count, in_c_order, narrow_indices>> {
  static constexpr unsigned whole_bytes =
      sizeof(Array<Type, axis_count, in_c_order, narrow_indices>);
  static constexpr bool is_descriptor = whole_bytes == 16 + 16 * (axis_count ? axis_count : 1);
  static constexpr ParameterCode parameter_code =
      is_descriptor ? ParameterCode{whole_bytes,      Pointee<Type>::element_code,
                                    Form::descriptor, Pointee<Type>::is_constant,
                                    in_c_order,       axis_count}
                    : ParameterCode{whole_bytes};
};

/// The last row is all zeros, since an array cannot be empty.
template <typename... Types>
struct Table {
  ParameterCode codes[sizeof...(Types) + 1] = {Parameter<Types>::parameter_code...};
};

template <typename... Types>
Table<Types...> kiln_describe(void (*)(Types...));
/// A name expression may also name a variable.
Table<> kiln_describe(...);

}  // namespace kiln_signature
