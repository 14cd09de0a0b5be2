#include <kiln/precompile.hpp>

#include <atomic>
#include <future>

#include "cache/file.hpp"
#include "core/fail.hpp"
#include "engine/access.hpp"
#include "engine/builtins.hpp"
#include "engine/bundles.hpp"
#include "engine/common_variants.hpp"
#include "engine/fusion/function_entry.hpp"
#include "engine/kernel_json.hpp"
#include "engine/kernel_state.hpp"
#include "engine/usable_cores.hpp"
#include "engine/worker_processes.hpp"

namespace kiln {
namespace {

using detail::Access;

KernelEntry assign_entry() {
  const ElementwiseDefinition definition = detail::assign_definition();
  KernelEntry entry{definition.name, definition, "Kiln itself", {}, {{"x"}}};
  for (const DType dtype : detail::assign_dtypes) entry.types.push_back({{"T", dtype}});
  return entry;
}

class Precompiler {
 public:
  Precompiler(const Engine& engine, const PrecompileOptions& options)
      : engine_(engine), options_(options) {
    if (options.archs.empty()) archs_.insert(engine.device().arch);
    for (const std::string& arch : options.archs) {
      archs_.insert(runtime::Target::parse(arch).name());
    }
  }

  void add(const KernelEntry& entry) {
    const std::size_t kernel = kernels_.size();
    kernels_.push_back({fmt::format("{}: kernel '{}'", entry.file, entry.name)});
    try {
      std::visit([&](const auto& definition) { add_jobs(kernel, entry, definition); },
                 entry.definition);
    } catch (const Error& error) {
      kernels_.back().failed_job = 0;
      kernels_.back().failure = error.what();
    }
  }

  PrecompileReport run() {
    const std::size_t workers = std::min<std::size_t>(
        options_.jobs != 0 ? options_.jobs : detail::usable_cores(), jobs_.size());
    const std::size_t compiled_elsewhere =
        options_.may_fork && workers > 1 ? fill_cache_from_processes(workers) : 0;
    run_on_threads(workers);

    PrecompileReport report{jobs_.size(),
                            std::min(jobs_.size(), compiled_elsewhere + engine_.stats().compiles)};
    for (const auto& [place, failed_job, failure] : kernels_) {
      if (!failure.empty()) report.failures.push_back(fmt::format("{}: {}", place, failure));
    }
    return report;
  }

 private:
  struct Job {
    std::size_t kernel;
    std::string what;
    std::function<void()> build;
  };

  /// Only a kernel's first failure is reported: its other variants would mostly repeat it.
  struct Outcome {
    std::string place;
    std::size_t failed_job = SIZE_MAX;
    std::string failure{};
  };

  void add_jobs(std::size_t index, const KernelEntry& entry, const Definition& definition) {
    const Kernel kernel = engine_.kernel(definition);
    const codegen::Program& program = Access::state(kernel)->program;
    std::set<std::string> variants(entry.variants.begin(), entry.variants.end());
    for (const detail::Signature& signature : detail::signatures_of(entry, program)) {
      variants.merge(detail::common_variants(program, signature));
    }
    for (const std::string& arch : archs_) {
      for (const std::string& variant : variants) {
        jobs_.push_back({index, fmt::format("'{}' for {}", variant, arch),
                         [=] { kernel.compile(variant, arch); }});
      }
    }
  }

  void add_jobs(std::size_t index, const KernelEntry& /*entry*/, const RawDefinition& definition) {
    const RawModule module = engine_.raw_module(definition);
    for (const std::string& arch : archs_) {
      jobs_.push_back({index, "for " + arch, [=] { module.compile(arch); }});
    }
  }

  /// A ufunc or a fused function.
  void add_jobs(std::size_t index, const KernelEntry& entry, const auto& /*definition*/) {
    for (const KernelEntry& kernel : detail::kernels_of_function(entry, engine_, *archs_.begin())) {
      add_jobs(index, kernel, std::get<Definition>(kernel.definition));
    }
  }

  std::size_t fill_cache_from_processes(std::size_t processes) {
    const auto count_compiles = [&](std::size_t job) -> std::size_t {
      const std::size_t before = engine_.stats().compiles;
      try {
        jobs_[job].build();
      } catch (const std::exception&) {
        return 0;  // The threads will meet the failure again, and report it.
      }
      return engine_.stats().compiles - before;
    };
    return detail::share_among_processes(jobs_.size(), processes, count_compiles,
                                         [&](std::size_t done) { show_progress(done); });
  }

  void run_on_threads(std::size_t count) {
    std::atomic<std::size_t> next = 0;
    const auto work = [&] {
      for (std::size_t job = next++; job < jobs_.size(); job = next++) run_job(job);
    };
    std::vector<std::future<void>> threads(count);
    for (auto& thread : threads) thread = std::async(std::launch::async, work);
    for (auto& thread : threads) thread.get();
  }

  void show_progress(std::size_t done) {
    if (done > shown_ && options_.on_progress) options_.on_progress(shown_ = done, jobs_.size());
  }

  void run_job(std::size_t index) {
    const Job& job = jobs_[index];
    Outcome& outcome = kernels_[job.kernel];
    std::unique_lock lock(mutex_);
    if (index < outcome.failed_job) {
      lock.unlock();
      const std::string failure = attempt(job);
      lock.lock();
      if (!failure.empty() && index < outcome.failed_job) outcome = {outcome.place, index, failure};
    }
    show_progress(++done_);
  }

  /// The lack of a compiler is no fault of one kernel, and ends the whole run.
  static std::string attempt(const Job& job) {
    try {
      job.build();
      return {};
    } catch (const Error& error) {
      if (error.kind() == ErrorKind::unavailable) throw;
      return fmt::format("cannot build {}:\n{}", job.what, error.what());
    }
  }

  const Engine& engine_;
  const PrecompileOptions& options_;
  std::set<std::string> archs_;
  std::vector<Job> jobs_;
  std::mutex mutex_;
  std::vector<Outcome> kernels_;
  std::size_t done_ = 0;
  std::size_t shown_ = 0;
};

PrecompileReport build_all(const Engine& engine, std::span<const KernelEntry> kernels,
                           const PrecompileOptions& options) {
  Precompiler precompiler(engine, options);
  for (const KernelEntry& entry : kernels) precompiler.add(entry);
  precompiler.add(assign_entry());
  return precompiler.run();
}

/// An unchanged file keeps its time, so that a build system has nothing to redo.
void write_if_changed(const std::filesystem::path& path, std::string_view bytes) {
  std::error_code ignored;
  if (std::filesystem::exists(path, ignored)) {
    const bool is_file = std::filesystem::is_regular_file(path, ignored);
    const std::string old = is_file ? cache::Bundle::read(path) : "";
    if (old == bytes) return;
    if (!is_file || (!old.empty() && !cache::Bundle::is_bundle(old))) {
      fail(ErrorKind::file, "{} is not a bundle, so it is not replaced", path.native());
    }
  }
  cache::publish(std::filesystem::weakly_canonical(path, ignored), bytes, 0644);
}

}  // namespace

PrecompileReport precompile(std::span<const KernelEntry> kernels, const PrecompileOptions& options,
                            EngineOptions engine_options) {
  // The environment's settings are meant for the program that will run the kernels.
  if (!engine_options.bundles) engine_options.bundles.emplace();
  engine_options.may_compile = true;
  engine_options.run_blocking = {};

  detail::BundleWriter writer;
  const Engine engine(engine_options);
  Access::state(engine)->builder().precompile_for(options.bundle ? &writer : nullptr);

  PrecompileReport report = build_all(engine, kernels, options);
  if (!report.failures.empty()) return report;

  if (options.bundle) {
    write_if_changed(*options.bundle, std::move(writer).finish(detail::to_json(kernels)));
  } else if (report.compiled > 0) {
    // Elsewhere a fault of the cache only costs time, but here filling it is the whole job.
    engine_options.may_compile = false;
    engine_options.log_level = "off";
    try {
      build_all(Engine(engine_options), kernels, {options.archs});
    } catch (const Error&) {
      fail(ErrorKind::file,
           "the cache did not keep every variant: it is unusable (see kiln doctor), "
           "KILN_CACHE_MAX_SIZE is too small, or a macro names a header");
    }
  }
  return report;
}

}  // namespace kiln
