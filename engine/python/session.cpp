#include "engine/python/session.hpp"

#include <unistd.h>

#include <mutex>
#include <utility>
#include <vector>

namespace kiln::python {
namespace {

/// Releases the GIL for a scope.
class WithoutGil {
 public:
  WithoutGil() = default;
  WithoutGil(const WithoutGil&) = delete;
  WithoutGil& operator=(const WithoutGil&) = delete;

  ~WithoutGil() {
    try {
      PyEval_RestoreThread(thread_);
    } catch (...) {
      // Python ends a daemon thread that wakes during shutdown by unwinding it, which through C++
      // frames would abort the process. It sleeps until the exit instead.
      while (true) pause();
    }
  }

 private:
  PyThreadState* thread_ = PyEval_SaveThread();
};

bool holds_gil() { return Py_IsInitialized() && PyGILState_Check(); }

void run_without_gil(const std::function<void()>& step) {
  if (!holds_gil()) {
    step();
    return;
  }
  const WithoutGil released;
  step();
}

void end_loan(const Loan& loan) noexcept {
  const nb::error_scope pending_error;
  try {
    if (loan.waits_for_default_stream) engine().default_stream().synchronize();
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): a lost device reads nothing.
  }
  loan.give_back(loan.resource);
}

/// Loans dropped by threads without the GIL. Waiting for it there could deadlock, since its holder
/// may be waiting for a lock that such a thread has.
class LateLoans {
 public:
  void add(const Loan& loan) {
    const std::scoped_lock lock(mutex_);
    loans_.push_back(loan);
    if (!scheduled_) scheduled_ = Py_AddPendingCall(end_all, this) == 0;
  }

 private:
  static int end_all(void* self) {
    for (const Loan& loan : static_cast<LateLoans*>(self)->take()) end_loan(loan);
    return 0;
  }

  std::vector<Loan> take() {
    const std::scoped_lock lock(mutex_);
    scheduled_ = false;
    return std::exchange(loans_, {});
  }

  std::mutex mutex_;
  std::vector<Loan> loans_;
  bool scheduled_ = false;
};

}  // namespace

const Engine& engine() {
  static const auto* const instance = new Engine({.run_blocking = run_without_gil});
  return *instance;
}

const DeviceInfo& device() {
  // Not a guarded static: opening the device may release the GIL to a thread that comes here too.
  static const DeviceInfo* info = nullptr;
  if (!info) info = new DeviceInfo(engine().device());
  return *info;
}

Loan loan_of(nb::handle object) {
  return {object.inc_ref().ptr(), [](void* held) { Py_DECREF(static_cast<PyObject*>(held)); }};
}

std::shared_ptr<void> hold(Loan loan) {
  return {loan.resource, [loan](void* /*resource*/) {
            static auto* const late_loans = new LateLoans;
            if (holds_gil()) {
              end_loan(loan);
            } else if (Py_IsInitialized()) {
              late_loans->add(loan);
            }
          }};
}

}  // namespace kiln::python
