#include "codegen/dialect.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "codegen/device_headers.hpp"
#include "codegen/names.hpp"

namespace kiln::codegen {
namespace {

using NameList = std::span<const std::string_view>;

bool contains(NameList names, std::string_view name) { return std::ranges::count(names, name) > 0; }

/// A header of constants and typedefs, and the names that it declares.
struct Glossary {
  explicit Glossary(std::string_view path) : header(path) {
    names.add(std::ranges::find(device_headers().files, path, &EmbeddedFile::path)->text);
  }

  std::string_view header;
  Names names;
};

std::span<const Glossary> glossaries() {
  static const Glossary all[] = {Glossary("kiln/integers.cuh"), Glossary("kiln/limits.cuh"),
                                 Glossary("kiln/constants.cuh"),
                                 Glossary("kiln/cudart_constants.cuh")};
  return all;
}

/// What a kernel may use.
class Needs {
 public:
  Needs(NameList identifiers, std::span<const DType> dtypes)
      : identifiers_(identifiers), dtypes_(dtypes), anything_(contains(identifiers, "include")) {}

  bool names(NameList wanted) const {
    return anything_ || std::ranges::find_first_of(identifiers_, wanted) != identifiers_.end();
  }
  bool names(std::initializer_list<std::string_view> wanted) const {
    return names(NameList(wanted));
  }

  bool has(DType dtype) const { return std::ranges::count(dtypes_, dtype) > 0; }
  bool float16() const { return has(DType::float16) || names({"float16"}); }
  bool bfloat16() const { return has(DType::bfloat16) || names({"bfloat16"}); }
  bool global_complex() const {
    return has(DType::complex64) || has(DType::complex128) || names({"complex", "conj", "polar"});
  }
  bool complex() const { return global_complex() || names({"thrust", "pycuda"}); }

  /// CuPy includes CUDA's own half headers along with its 16-bit types.
  bool cuda_bf16() const {
    return std::ranges::any_of(identifiers_, [](std::string_view name) {
      return (name.starts_with("__") || name.starts_with("nv_")) &&
             name.find("bfloat16") != std::string_view::npos;
    });
  }
  bool cuda_fp16() const {
    const bool has_half_array = has(DType::float16) || has(DType::bfloat16);
    return std::ranges::any_of(identifiers_, [&](std::string_view name) {
      if (name.starts_with("__") && name.find("half") != std::string_view::npos) return true;
      const bool is_function =
          name.starts_with("__h") || name.starts_with("h2") ||
          contains({{"hexp", "hlog", "hsqrt", "hrsqrt", "hrcp", "hsin", "hcos"}}, name);
      return has_half_array && (is_function || name == "half" || name == "half2");
    });
  }

 private:
  NameList identifiers_;
  std::span<const DType> dtypes_;
  bool anything_;
};

/// The names of the user's strings. Those that they declare are not counted as used.
Names names_in(NameList texts) {
  Names names;
  for (const std::string_view text : texts) names.add(text);
  for (auto* const list : {&names.declared, &names.used}) {
    std::ranges::sort(*list);
    list->erase(std::ranges::unique(*list).begin(), list->end());
  }
  std::erase_if(names.used, [&](std::string_view name) {
    // A variable named `max` hides the function only in its own scope.
    const bool is_function = contains({{"min", "max", "exp", "log", "pow"}}, name);
    return !is_function && std::ranges::binary_search(names.declared, name);
  });
  if (names.includes_unknown_header) names.used.emplace_back("include");
  return names;
}

}  // namespace

std::string_view c_type_of(DType dtype) {
  switch (dtype) {
    case DType::boolean: return "bool";
    case DType::int8: return "signed char";
    case DType::int16: return "short";
    case DType::int32: return "int";
    case DType::int64: return "long long";
    case DType::uint8: return "unsigned char";
    case DType::uint16: return "unsigned short";
    case DType::uint32: return "unsigned int";
    case DType::uint64: return "unsigned long long";
    case DType::float16: return "float16";
    case DType::bfloat16: return "bfloat16";
    case DType::float32: return "float";
    case DType::float64: return "double";
    case DType::complex64: return "thrust::complex<float>";
    case DType::complex128: break;
  }
  return "thrust::complex<double>";
}

std::vector<std::string_view> dialect_headers(NameList identifiers, std::span<const DType> dtypes) {
  const Needs needs(identifiers, dtypes);
  std::vector<std::string_view> headers;
  const auto add = [&](std::string_view header, bool is_needed) {
    if (is_needed) headers.push_back(header);
  };
  for (const auto& [header, names] : glossaries()) add(header, needs.names(names.declared));

  add("cuda_fp16.h", needs.cuda_fp16());
  add("cuda_bf16.h", needs.cuda_bf16());
  add("kiln/float16.cuh", needs.float16());
  add("kiln/bfloat16.cuh", needs.bfloat16());
  add("kiln/half_math.cuh",
      (needs.float16() || needs.bfloat16()) &&
          needs.names({"min", "max", "fmin", "fmax", "copysign", "nextafter", "iszero"}));
  add("kiln/mixed_math.cuh",
      needs.names({"min", "max", "fmin", "fmax", "atan2", "copysign", "fdim", "fmod", "hypot",
                   "nextafter", "remainder", "pow", "fma"}));

  add("kiln/complex_type.cuh", needs.complex());
  add("kiln/complex.cuh", needs.global_complex());
  add("kiln/complex_math.cuh",
      needs.complex() &&
          needs.names({"polar", "rint", "proj",  "sqrt", "rsqrt", "exp",   "expm1", "log",
                       "log1p", "log2", "log10", "pow",  "sin",   "cos",   "tan",   "sinh",
                       "cosh",  "tanh", "asin",  "acos", "atan",  "asinh", "acosh", "atanh"}));

  add("kiln/atomics.cuh", needs.names({"atomicAdd", "atomicMin", "atomicMax"}));
  add("kiln/cupy_helpers.cuh", needs.names({"_floor_divide", "CUPY_FOR", "cupy"}));
  add("kiln/carray.cuh", needs.names({"CArray", "CIndexer"}));
  add("kiln/accumulators.cuh", contains(identifiers, "kiln_np"));
  return headers;
}

std::string dialect_prelude(NameList texts, std::span<const DType> dtypes) {
  const Names names = names_in(texts);
  std::vector<std::string_view> headers = dialect_headers(names.used, dtypes);
  const Needs arrays({}, dtypes);
  if (contains(names.declared, "complex")) std::erase(headers, "kiln/complex.cuh");

  // A header that is wanted for one name must not take another from the user. Its typedef is
  // renamed while it is read, and its macro is dropped afterwards.
  std::string before;
  std::string after;
  const auto leave_to_user = [&](std::string_view name) {
    if (!contains(names.declared, name)) return;
    const bool is_macro = name.front() >= 'A' && name.front() <= 'Z';
    if (!is_macro) before += fmt::format("#define {0} kiln_unused_{0}\n", name);
    after += fmt::format("#undef {}\n", name);
  };
  for (const Glossary& glossary : glossaries()) {
    if (contains(headers, glossary.header))
      std::ranges::for_each(glossary.names.declared, leave_to_user);
  }
  if (names.includes_unknown_header && !arrays.float16()) leave_to_user("float16");
  if (names.includes_unknown_header && !arrays.bfloat16()) leave_to_user("bfloat16");

  for (const std::string_view header : headers) before += fmt::format("#include <{}>\n", header);
  return before + after;
}

bool uses_half_types(NameList texts, std::span<const DType> dtypes) {
  const Names names = names_in(texts);
  const Needs needs(names.used, dtypes);
  return needs.float16() || needs.bfloat16();
}

}  // namespace kiln::codegen
