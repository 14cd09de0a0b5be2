// The commands, and what the command line gives them. Each returns the exit status.
#pragma once

#include <kiln/options.hpp>

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace kiln::cli {

/// One call of a kernel in a kernel file.
struct CallRequest {
  std::string file;
  std::string kernel;
  std::vector<std::string> operands;  ///< Each is NAME=VALUE.
  std::vector<std::string> types;     ///< Each is T=DTYPE.
  std::vector<std::int64_t> shape;    ///< Of the inputs that `operands` leaves out.
  std::vector<std::int64_t> axes;
  bool keepdims = false;
  std::optional<std::int64_t> size;
  std::vector<unsigned> grid;
  std::vector<unsigned> block;
  unsigned shared_bytes = 0;
  EngineOptions engine;
};

struct RunRequest : CallRequest {
  std::vector<std::string> saves;  ///< Each is NAME=FILE.
};

struct InspectRequest : CallRequest {
  std::string arch;
  std::string show = "summary";
  bool interleave = false;
  bool json = false;
};

struct BenchRequest : CallRequest {
  unsigned repeats = 20;
  bool json = false;
};

struct PrecompileRequest {
  std::vector<std::string> files;
  std::vector<std::string> archs;
  std::optional<std::string> bundle;
  unsigned jobs = 0;
};

struct CacheRequest {
  std::optional<std::uint64_t> max_size;
  bool json = false;
};

struct DoctorRequest {
  bool json = false;
};

int run(const RunRequest& request);
int inspect(const InspectRequest& request);
int bench(const BenchRequest& request);
int precompile(const PrecompileRequest& request);
int cache_stats(const CacheRequest& request);
int cache_list(const CacheRequest& request);
int cache_verify(const CacheRequest& request);
int cache_prune(const CacheRequest& request);
int cache_clear(const CacheRequest& request);
int doctor(const DoctorRequest& request);

}  // namespace kiln::cli
