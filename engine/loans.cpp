#include "engine/loans.hpp"

namespace kiln::detail {

Loans::~Loans() {
  try {
    for (const Loan& loan : loans_) device_.synchronize(loan.done.handle());
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch): a lost device uses no memory.
  }
}

void Loans::hold_until_done(std::shared_ptr<void> owner, const StreamState& stream) {
  const std::scoped_lock lock(mutex_);
  loans_.emplace_back(std::move(owner), stream);
}

void Loans::release_finished() {
  std::list<Loan> finished;  // Outlives the lock, since an owner's deleter may call Kiln.
  const std::scoped_lock lock(mutex_);
  while (!loans_.empty() && device_.is_done(loans_.front().done.handle())) {
    finished.splice(finished.end(), loans_, loans_.begin());
  }
}

}  // namespace kiln::detail
