#include "engine/builder.hpp"

#include <nvtx3/nvToolsExt.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <mutex>

#include "cache/disk_store.hpp"
#include "cache/memory_store.hpp"
#include "codegen/device_headers.hpp"
#include "core/fail.hpp"
#include "engine/bundles.hpp"
#include "engine/register_limit.hpp"
#include "engine/request.hpp"

namespace kiln::detail {
namespace {

using runtime::Binary;
using runtime::Target;

// Kernels keep their loaded code, so this only serves new kernel objects, and saves them no more
// than a read from disk.
constexpr std::size_t memory_store_size = std::size_t{64} << 20;
constexpr std::size_t most_binaries_in_memory = 512;

std::size_t size_of(const Binary& binary) {
  return std::max(binary.image.size() + binary.ptx.size() + binary.log.size(),
                  memory_store_size / most_binaries_in_memory);
}

/// Shows a scope on the timeline of Nsight Systems. With no profiler it does nothing.
class ProfilerRange {
 public:
  explicit ProfilerRange(const std::string& name) {
    // Left to itself, NVTX starts on first use, and threads race to that.
    static std::once_flag started;
    std::call_once(started, [] { nvtxInitialize(nullptr); });
    nvtxRangePushA(name.c_str());
  }
  ProfilerRange(const ProfilerRange&) = delete;
  ~ProfilerRange() { nvtxRangePop(); }
};

}  // namespace

class Builder::Impl {
 public:
  explicit Impl(const Settings& settings)
      : log_(settings.log),
        may_compile_(settings.may_compile),
        nvrtc_(runtime::make_nvrtc_compiler(settings.nvrtc)),
        host_compiler_(runtime::make_host_compiler(settings.cxx)),
        bundles_(settings),
        disk_({.folder = settings.cache_dir,
               .max_size = settings.cache_max_size,
               .warn = [log = log_](std::string_view message) { log.warn(message); }}) {}

  std::shared_ptr<const Binary> build(const Recipe& recipe, Target target) {
    const Request request{recipe, headers_of(recipe), target};
    auto binary = find_or_compile(request);
    if (bundle_writer_ != nullptr) bundle_writer_->add(request, *binary);
    return binary;
  }

  UserHeaders headers_of(const Recipe& recipe) const {
    return {recipe.definition, recipe.options, bundles_.headers_of(recipe)};
  }

  EngineStats stats() const {
    return {.compiles = compiles_,
            .memory_hits = memory_hits_,
            .disk_hits = disk_hits_,
            .bundle_hits = bundle_hits_};
  }

  void precompile_for(BundleWriter* writer) {
    bundles_.ignore_binaries();
    bundle_writer_ = writer;
  }

 private:
  const runtime::Compiler& compiler_for(Target target) const {
    return target.is_cpu() ? *host_compiler_ : *nvrtc_;
  }

  std::shared_ptr<const Binary> find_or_compile(const Request& request) {
    if (!request.headers.is_complete()) {
      log_.info(request.label() + " is not cached: only a preprocessor could find its headers");
      return std::make_shared<const Binary>(compile(request));
    }
    const cache::Key key = request.key();
    bool was_in_memory = true;
    auto binary = memory_.find_or_make(key, [&] {
      was_in_memory = false;
      auto bundled = bundles_.find(request);
      if (!bundled) return load_or_compile(request, key);
      ++bundle_hits_;
      return *std::move(bundled);
    });
    if (was_in_memory) ++memory_hits_;
    return binary;
  }

  Binary load_or_compile(const Request& request, const cache::Key& key) {
    const auto identity = compiler_for(request.target).identity();
    bool was_on_disk = true;
    const auto make = [&] {
      was_on_disk = false;
      return encode(compile(request));
    };
    // A process that cannot compile has nothing to lock or write, and leaves the folder alone.
    const auto bytes = may_compile_ && identity
                           ? disk_.find_or_make(key, {*identity, request.label(), make})
                           : disk_.find(key, identity);
    if (!bytes) return compile(request);
    if (was_on_disk) ++disk_hits_;
    return decode(*bytes);
  }

  [[noreturn]] void fail_as_missing(const Request& request, std::string_view why) const {
    fail(ErrorKind::unavailable, "{}: no bundle or cache holds the variant '{}' for {}{}, and {}",
         request.recipe.kernel_name, request.recipe.variant, request.target.name(),
         bundles_.explain_miss(request), why);
  }

  Binary compile(const Request& request) {
    if (!may_compile_) {
      fail_as_missing(request, "KILN_COMPILE is never. Add it with kiln precompile");
    }
    const ProfilerRange range("kiln: compile " + request.label());
    const auto start = std::chrono::steady_clock::now();
    runtime::Source source = request.recipe.emit();
    source.builtin_headers = codegen::device_headers().files;
    request.headers.add_to(source);
    try {
      Binary binary = compile_with_enough_registers(compiler_for(request.target), std::move(source),
                                                    request.target);
      ++compiles_;
      const auto time = (std::chrono::steady_clock::now() - start) / std::chrono::milliseconds(1);
      log_.info(fmt::format("compiled {} in {} ms", request.label(), time));
      return binary;
    } catch (const Error& error) {
      if (error.kind() == ErrorKind::unavailable) fail_as_missing(request, error.what());
      throw;
    }
  }

  Log log_;
  bool may_compile_;
  std::unique_ptr<runtime::Compiler> nvrtc_;
  std::unique_ptr<runtime::Compiler> host_compiler_;
  cache::MemoryStore<Binary> memory_{memory_store_size, size_of};
  Bundles bundles_;
  BundleWriter* bundle_writer_ = nullptr;
  cache::DiskStore disk_;
  std::atomic<std::uint64_t> compiles_ = 0;
  std::atomic<std::uint64_t> memory_hits_ = 0;
  std::atomic<std::uint64_t> disk_hits_ = 0;
  std::atomic<std::uint64_t> bundle_hits_ = 0;
};

Builder::Builder(const Settings& settings) : impl_(std::make_unique<Impl>(settings)) {}
Builder::~Builder() = default;

std::shared_ptr<const Binary> Builder::build(const Recipe& recipe, Target target) {
  return impl_->build(recipe, target);
}

UserHeaders Builder::headers_of(const Recipe& recipe) const { return impl_->headers_of(recipe); }

void Builder::precompile_for(BundleWriter* writer) { impl_->precompile_for(writer); }

EngineStats Builder::stats() const { return impl_->stats(); }

}  // namespace kiln::detail
