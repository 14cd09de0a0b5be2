// One row of the table of a raw kernel's parameters. Device code writes it, and the host reads it.
#pragma once

namespace kiln_signature {

enum class Form : unsigned char { value, pointer, descriptor };

/// A dtype: NumPy's letter for its kind, or 'B' for bfloat16. Zero for any other type.
struct ElementCode {
  char kind;
  unsigned char bytes;
};

struct ParameterCode {
  unsigned bytes;
  ElementCode element;  ///< The value's type, or that of the elements.
  Form form;
  bool is_const;       ///< Of the elements.
  bool is_contiguous;  ///< For a `CArray`.
  unsigned char rank;  ///< For a `CArray`.
};

}  // namespace kiln_signature
