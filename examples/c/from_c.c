// A map, a reduction and a raw kernel from C99, and what an error looks like.
#include <kiln/kiln.h>

#include <stdio.h>
#include <stdlib.h>

static void check(kiln_status status) {
  if (status == KILN_OK) return;
  fprintf(stderr, "%s\n", kiln_last_error());
  exit(EXIT_FAILURE);
}

// y += a * x on host memory, which Kiln moves to the device and back.
static void axpy(const kiln_engine* engine, double a, const kiln_array* x, const kiln_array* y) {
  kiln_kernel* kernel;
  kiln_call* call;
  check(kiln_kernel_elementwise(engine, "axpy", "T a, T x", "T y", "y += a * x", &kernel));
  check(kiln_call_create(kernel, &call));
  check(kiln_call_set_real(call, 0, a));
  check(kiln_call_set_array(call, 1, x));
  check(kiln_call_set_array(call, 2, y));
  check(kiln_call_launch(call, NULL));
  kiln_call_release(call);
  kiln_kernel_release(kernel);
}

static void negate_first_row(const kiln_engine* engine, const kiln_array* matrix) {
  const char* code = "extern \"C\" __global__ void negate(float* x) { x[threadIdx.x] *= -1; }";
  const unsigned grid[3] = {1, 1, 1};
  const unsigned block[3] = {(unsigned)kiln_array_shape(matrix)[1], 1, 1};
  kiln_kernel* kernel;
  kiln_call* call;
  check(kiln_kernel_raw(engine, "negate", code, &kernel));
  check(kiln_call_create(kernel, &call));
  check(kiln_call_set_array(call, 0, matrix));
  check(kiln_call_set_grid(call, grid, block, 0));
  check(kiln_call_launch(call, NULL));
  kiln_call_release(call);
  kiln_kernel_release(kernel);
}

// The call creates its output, since none is set.
static kiln_array* row_sums(const kiln_engine* engine, const kiln_array* matrix) {
  const int64_t axis = 1;
  kiln_kernel* kernel;
  kiln_call* call;
  kiln_array* sums;
  check(kiln_kernel_reduction(engine, "sum", "T x", "T y", "x", "a + b", "y = a", "0", &kernel));
  check(kiln_call_create(kernel, &call));
  check(kiln_call_set_array(call, 0, matrix));
  check(kiln_call_set_axes(call, 1, &axis, 0));
  check(kiln_call_launch(call, NULL));
  check(kiln_call_output(call, 0, &sums));
  kiln_call_release(call);
  kiln_kernel_release(kernel);
  return sums;
}

int main(void) {
  const int64_t shape[2] = {2, 3};
  float x_values[6] = {1, 2, 3, 4, 5, 6};
  float y_values[6] = {10, 10, 10, 20, 20, 20};
  float totals[2];

  kiln_engine* engine;
  kiln_array *x, *y, *on_device;
  check(kiln_engine_create(NULL, &engine));
  check(kiln_array_on_host(x_values, "float32", 2, shape, NULL, &x));
  check(kiln_array_on_host(y_values, "float32", 2, shape, NULL, &y));
  axpy(engine, 2, x, y);

  check(kiln_array_empty(engine, "float32", 2, shape, NULL, &on_device));
  check(kiln_array_copy(on_device, y, NULL));
  negate_first_row(engine, on_device);
  kiln_array* sums = row_sums(engine, on_device);
  check(kiln_array_read(sums, totals, sizeof totals));
  printf("row sums: %g and %g\n", totals[0], totals[1]);

  const kiln_status refusal = kiln_array_copy(sums, x, NULL);
  printf("a mistake gives status %d: %s\n", (int)refusal, kiln_last_error());

  kiln_array_release(sums);
  kiln_array_release(on_device);
  kiln_array_release(y);
  kiln_array_release(x);
  kiln_engine_release(engine);
  return totals[0] == -42 && totals[1] == 90 && refusal == KILN_ERROR_VALUE ? 0 : 1;
}
