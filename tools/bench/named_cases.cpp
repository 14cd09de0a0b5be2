#include "tools/bench/case.hpp"

namespace kiln::bench {
namespace {

using enum DType;

constexpr std::int64_t n = 1 << 27;

ArgumentSpec array(DType dtype, const Dims& shape, std::int64_t skipped = 0) {
  return {.dtype = dtype, .shape = shape, .offset = skipped * size_of(dtype)};
}

/// A C-ordered array of `shape`, seen with its axes in `order`.
ArgumentSpec permuted(DType dtype, const Dims& shape, const Dims& order) {
  const Dims strides = c_strides(shape, size_of(dtype));
  ArgumentSpec spec{dtype, Dims{}, Dims{}};
  for (const std::int64_t axis : order) {
    spec.shape->push_back(shape[static_cast<int>(axis)]);
    spec.strides->push_back(strides[static_cast<int>(axis)]);
  }
  return spec;
}

/// The last input decides the output's dtype, and the first its shape.
Case map(const std::string& name, std::string in_params, std::string operation,
         std::vector<ArgumentSpec> arguments) {
  arguments.push_back(array(arguments.back().dtype, *arguments.front().shape));
  return {name, ElementwiseDefinition{name, std::move(in_params), "T z", std::move(operation)},
          std::move(arguments)};
}

Case sum(const std::string& name, std::string in_params, std::string map_expr,
         std::string post_map_expr, std::vector<ArgumentSpec> arguments, DType output,
         const Dims& axes) {
  Dims kept;
  const Dims shape = *arguments.front().shape;
  for (int axis = 0; axis < shape.size(); ++axis) {
    if (std::ranges::count(axes, axis) == 0) kept.push_back(shape[axis]);
  }
  arguments.push_back(array(output, kept));
  return {name,
          ReductionDefinition{name, std::move(in_params), "Z z", std::move(map_expr), "a + b",
                              std::move(post_map_expr), "0"},
          std::move(arguments), axes};
}

Case l2_norm(const std::string& name, const Dims& shape, const Dims& axes) {
  return sum(name, "T x", "x * x", "z = sqrt(a)", {array(float32, shape)}, float32, axes);
}

}  // namespace

std::vector<Case> named_cases() {
  const std::string gelu =
      "float v = x; z = 0.5f * v * (1.0f + tanhf(0.7978845608f * (v + 0.044715f * v * v * v)))";
  const ArgumentSpec cropped{uint8, Dims{20000, 19999}, Dims{20003, 1}, 1};
  return {
      map("axpy_f32", "T x, T y", "z = 2 * x + y", {array(float32, {n}), array(float32, {n})}),
      map("gelu_f16", "T x", gelu, {array(float16, {2 * n})}),
      map("maximum_u8", "T x, T y", "z = x > y ? x : y",
          {array(uint8, {2 * n}), array(uint8, {2 * n})}),
      l2_norm("l2_norm_f32", {n}, {0}),
      sum("dot_f64", "T x, T y", "x * y", "z = a",
          {array(float64, {n / 2}), array(float64, {n / 2})}, float64, {0}),

      map("bias_odd_rows_f16", "T x, T y", "z = x + y",
          {array(float16, {400000, 511}), array(float16, {511})}),
      map("normalize_rgb", "uint8 x, T y", "z = x * y",
          {array(uint8, {32, 1080, 1920, 3}), array(float32, {3})}),
      map("offset_views_u8", "T x, T y", "z = x - y",
          {array(uint8, {2 * n}, 1), array(uint8, {2 * n}, 6)}),
      map("crop_u8", "T x", "z = x", {cropped}),
      map("add_transposed_f32", "T x, T y", "z = x + y",
          {array(float32, {12000, 10000}), permuted(float32, {10000, 12000}, {1, 0})}),
      map("transpose_odd_f16", "T x", "z = x", {permuted(float16, {14001, 15003}, {1, 0})}),
      map("nchw_to_nhwc_f16", "T x", "z = x",
          {permuted(float16, {256, 256, 56, 56}, {0, 2, 3, 1})}),
      map("nhwc_to_nchw_u8", "T x", "z = x", {permuted(uint8, {64, 1080, 1920, 3}, {0, 3, 1, 2})}),

      l2_norm("rows", {65536, 2100}, {1}),
      l2_norm("rows_of_3", {n / 4, 3}, {1}),
      l2_norm("rows_of_37", {n / 37, 37}, {1}),
      l2_norm("few_long_rows", {12, n / 12}, {1}),
      l2_norm("columns", {65536, 2100}, {0}),
      l2_norm("few_columns", {n / 6, 6}, {0}),
      l2_norm("middle_axis", {512, 520, 512}, {1}),
      l2_norm("batch_norm_axes", {336, 128, 56, 56}, {0, 2, 3}),
      sum("count_u8", "T x", "x > 200", "z = a", {array(uint8, {4 * n})}, int64, {0}),
      sum("channel_sums_u8", "T x", "x", "z = a", {array(uint8, {4 * n / 3, 3})}, uint32, {0}),
  };
}

}  // namespace kiln::bench
