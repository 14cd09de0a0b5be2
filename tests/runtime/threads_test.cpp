// Blocks, barriers, warps and atomics give the same results on both devices.
#include <bit>

#include "tests/runtime/rig.hpp"

namespace kiln::test {
namespace {

/// The `out` of each of a block's threads, numbered `t`, after `body`. It starts as -1.
std::vector<int> per_thread(const Rig& rig, unsigned threads, const std::string& body,
                            const std::string& includes = "") {
  const auto source = source_of(includes + R"(
    extern "C" __global__ void k(int* outs) {
      const int t = threadIdx.x;
      int& out = outs[t];
      out = -1;
      )" + body + "}");
  return output_of<int>(rig, source, {{1}, {threads}}, threads);
}

TEST_CASE("every thread of a 3-D launch runs once, and keeps its place across a barrier") {
  const Rig& rig = each_rig();
  const auto source = source_of(R"(
    __device__ int rank(uint3 at, dim3 size) { return at.x + size.x * (at.y + size.y * at.z); }
    extern "C" __global__ void k(int* out) {
      const int first = rank(blockIdx, gridDim) * 105;
      const int before = first + rank(threadIdx, blockDim);
      __syncthreads();
      out[before] += first + rank(threadIdx, blockDim) + gridDim.z;
    })");
  CHECK(output_of<int>(rig, source, {{2, 3, 4}, {3, 5, 7}}, 2520) ==
        table(2520, [](int i) { return i + 4; }));
}

TEST_CASE("the last block to finish sums the others' shuffled sums") {
  const Rig& rig = each_rig();
  const Program program(rig, source_of(R"(
    __device__ unsigned finished;
    __device__ long long block_sum(long long value) {
      __shared__ long long warps[32];
      for (int step = 16; step > 0; step /= 2) value += __shfl_down_sync(~0u, value, step);
      if (threadIdx.x % 32 == 0) warps[threadIdx.x / 32] = value;
      __syncthreads();
      value = threadIdx.x % 32 < blockDim.x / 32 ? warps[threadIdx.x % 32] : 0;
      for (int step = 16; step > 0; step /= 2) value += __shfl_xor_sync(~0u, value, step);
      __syncthreads();
      return value;
    }
    extern "C" __global__ void __launch_bounds__(1024) k(long long* partials, long long* total) {
      const long long sum = block_sum(blockIdx.x * blockDim.x + threadIdx.x);
      bool last = false;
      if (threadIdx.x == 0) {
        partials[blockIdx.x] = sum;
        __threadfence();
        last = atomicInc(&finished, gridDim.x - 1) == gridDim.x - 1;
      }
      if (!__syncthreads_or(last)) return;
      const long long all = block_sum(threadIdx.x < gridDim.x ? __ldcg(partials + threadIdx.x) : 0);
      if (threadIdx.x == 0) *total = all;
    })"));
  const Buffer<long long> partials(rig, 64);
  const Buffer<long long> total(rig, 1);
  for (const unsigned threads : {64U, 256U, 1024U}) {
    program.run("k", {{64}, {threads}}, partials.data(), total.data());
    const long long count = 64LL * threads;
    CHECK(total.values()[0] == count * (count - 1) / 2);
  }
}

TEST_CASE("extern __shared__ arrays, however declared, share one buffer of over 48 KB") {
  const Rig& rig = each_rig();
  const auto source = source_of(R"(
    #define DYNAMIC(T, name) extern __shared__ __align__(16) T name[]
    namespace detail {
    template <typename T>
    __device__ T* buffer() {
      DYNAMIC(unsigned char, bytes);
      return reinterpret_cast<T*>(bytes);
    }
    }
    extern __shared__ int words[];
    extern "C" __global__ void k(int* out) {
      static __shared__ int fixed[2];
      if (threadIdx.x == 0) fixed[1] = blockIdx.x;
      for (int i = threadIdx.x; i < 15000; i += blockDim.x) detail::buffer<int>()[i] = i;
      __syncthreads();
      out[blockIdx.x * 100 + threadIdx.x] = words[14999 - threadIdx.x] + fixed[1];
    })");
  CHECK(output_of<int>(rig, source, {{20}, {100}, 60000}, 2000) ==
        table(2000, [](int i) { return 14999 - i % 100 + i / 100; }));
}

TEST_CASE("a barrier counts votes") {
  const auto out = per_thread(each_rig(), 70, R"(
    out = __syncthreads_count(t % 7 == 0);
    out += 100 * !!__syncthreads_and(t < 70) + 200 * !!__syncthreads_and(t < 69);
    out += 1000 * !!__syncthreads_or(t == 69) + 2000 * !!__syncthreads_or(t == 70);)");
  CHECK(out == std::vector(70, 1110));
}

TEST_CASE("shuffles keep within their width") {
  const auto out = per_thread(each_rig(), 64, R"(
    out = __shfl_sync(~0u, t, 11, 8);
    out = out * 64 + __shfl_up_sync(~0u, float(t), 3, 16);
    out = out * 64 + __shfl_down_sync(~0u, double(t), 2, 4);
    out = out * 64 + (__shfl_xor_sync(~0u, 1ull * t << 40, 9, 8) >> 40);)");
  CHECK(out == table(64, [](int t) {
          const int indexed = t / 8 * 8 + 3;
          const int up = t % 16 >= 3 ? t - 3 : t;
          const int down = t % 4 < 2 ? t + 2 : t;
          const int partner = t & 8 ? t ^ 9 : t;  // A later segment cannot be read.
          return ((indexed * 64 + up) * 64 + down) * 64 + partner;
        }));
}

TEST_CASE("parts of a warp go their own ways, and a last warp may be partial") {
  const auto out = per_thread(each_rig(), 40, R"(
    const unsigned lanes = t < 32 ? ~0u : 0xff;
    const unsigned odd = __ballot_sync(lanes, t % 2);
    if (t % 2) {
      out = __shfl_sync(odd, t, 3) + __shfl_sync(odd, t, 5);
    } else {
      out = __popc(__ballot_sync(lanes & ~odd, t % 4 == 0));
    }
    __syncwarp(lanes);
    out += 100 * __any_sync(lanes, t == 39) + 1000 * __all_sync(lanes, t < 39);)");
  CHECK(out == table(40, [](int t) {
          if (t < 32) return 1008;
          return t % 2 ? 172 : 102;
        }));
}

TEST_CASE("lanes match and reduce") {
  const Rig& rig = each_rig();
  const auto out = per_thread(rig, 32, R"(
    const unsigned peers = __match_any_sync(~0u, t / 8 * 0.5f);
    int same;
    out = __match_all_sync(peers, t / 8, &same) == peers && same ? __ffs(peers) : -1;
    #if defined(KILN_CPU) || __CUDA_ARCH__ >= 800
    if (__reduce_add_sync(peers, t) != t / 8 * 64 + 28) out = -2;
    if (__reduce_min_sync(~0u, t - 5) != -5 || __reduce_max_sync(~0u, t - 5u) != ~0u) out = -3;
    if (__reduce_or_sync(peers, 1u << t) != peers) out = -4;
    #endif
  )");
  CHECK(out == table(32, [](int t) { return t / 8 * 8 + 1; }));
}

TEST_CASE("threads that have exited hold nobody up on the CPU device") {
  const auto out = per_thread(cpu_rig(), 128, R"(
    if (t % 3 == 0 || t / 32 == 1) return;
    const int alive = __syncthreads_count(1);
    if (t % 3 == 1) {
      out = __popc(__activemask());
      return;
    }
    out = alive * 100 + __popc(__ballot_sync(~0u, 1));
    __syncthreads();)");
  CHECK(out == table(128, [](int t) {
          if (t % 3 == 0 || t / 32 == 1) return -1;
          if (t % 3 == 1) return 11;
          return t / 32 == 2 ? 6411 : 6410;
        }));
}

TEST_CASE("cooperative groups cover blocks and tiles") {
  const auto out = per_thread(each_rig(), 96, R"(
    namespace cg = cooperative_groups;
    const cg::thread_block block = cg::this_thread_block();
    const cg::thread_block_tile<8> tile = cg::tiled_partition<8>(block);
    int sum = block.thread_rank();
    for (int step = tile.size() / 2; step > 0; step /= 2) sum += tile.shfl_down(sum, step);
    __shared__ float2 sums[12];
    const float2 pair = tile.shfl(make_float2(sum, tile.ballot(tile.thread_rank() < 2)), 0);
    if (tile.thread_rank() == 7) sums[tile.meta_group_rank()] = pair;
    cg::sync(block);
    const float2 other = sums[tile.meta_group_size() - 1 - t / 8];
    out = other.x * 10 + other.y;)",
                              "#include <cooperative_groups.h>\n");
  CHECK(out == table(96, [](int t) { return ((11 - t / 8) * 64 + 28) * 10 + 3; }));
}

TEST_CASE("atomics lose no update between blocks") {
  const auto source = source_of(R"(
    extern "C" __global__ void k(int* out) {
      const int i = blockIdx.x * blockDim.x + threadIdx.x;
      atomicAdd(out, 1);
      atomicSub_system(out + 1, 2);
      atomicMax(out + 2, i);
      atomicMin(out + 3, -i);
      atomicOr(out + 4, 1 << i % 20);
      atomicXor(out + 5, i + 1);
      atomicInc((unsigned*)out + 6, 999);
      atomicDec((unsigned*)out + 7, 999);
      atomicAdd((float*)out + 8, 1.0f);
      if (atomicExch(out + 9, 1) == 0) atomicAdd(out + 10, 1);
      if (atomicCAS(out + 11, 0, 7) == 0) atomicAdd(out + 10, 1);
    })");
  constexpr int n = 1 << 17;
  CHECK(output_of<int>(each_rig(), source, {{n / 128}, {128}}, 12) ==
        std::vector{n, -2 * n, n - 1, 1 - n, 0xfffff, n, n % 1000, 1000 - n % 1000,
                    std::bit_cast<int>(float{n}), 1, 2, 7});
}

TEST_CASE("an integer division by zero gives some value") {
  const Rig& rig = each_rig();
  const Program program(rig, source_of(R"(
    template <typename T>
    __device__ void divide(volatile int* out, const T* values, int far) {
      *out = values[1] / values[0] + values[1] % values[far] + values[1] / values[far + 200];
    }
    extern "C" __global__ void k(int* out, const char* zeros, int zero, int lowest, int minus_one) {
      out += 2 * blockIdx.x;
      divide(out, (const unsigned char*)zeros, zero);
      divide(out, (const unsigned short*)zeros, zero);
      divide(out, (const int*)zeros, zero);
      divide(out, (const unsigned long long*)zeros, zero);
      *(volatile int*)out = lowest / (zero == 0 ? 0 : lowest) + lowest / minus_one;
      out[0] = 1;
      out[1] = lowest % minus_one + 1;
    })"));
  const Buffer<int> out(rig, 200);
  const Buffer<long long> zeros(rig, 256);
  program.run("k", {{100}, {1}}, out.data(), zeros.data(), 0, INT32_MIN, -1);
  CHECK(out.values() == std::vector(200, 1));
}

TEST_CASE("the CPU device reports a deadlock, an assertion or a trap, and stays usable") {
  const Rig& rig = cpu_rig();
  const Program program(rig, source_of(R"(#include <assert.h>
    extern "C" __global__ void k(int* out, int fault) {
      __syncthreads();
      const bool chosen = blockIdx.x == 90 && threadIdx.x == 40;
      assert(!chosen || fault != 1);
      if (chosen && fault == 2) __trap();
      if (!chosen || fault != 3) __syncwarp();
      __syncthreads();
      atomicAdd(out, fault == 0);
    })"));
  const Buffer<int> out(rig, 1);
  const auto run = [&](int fault) { program.run("k", {{100}, {64}}, out.data(), fault); };
  check_fails(ErrorKind::device_fault,
              {"k stopped in thread (40, 0, 0) of block (90, 0, 0)", "test(5)", "fault != 1"},
              [&] { run(1); });
  check_fails(ErrorKind::device_fault, {"__trap"}, [&] { run(2); });
  check_fails(ErrorKind::device_fault, {"deadlock", "block (90, 0, 0)"}, [&] { run(3); });
  run(0);
  CHECK(out.values()[0] == 6400);
}

}  // namespace
}  // namespace kiln::test
