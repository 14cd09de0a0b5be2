#pragma once

#include <list>
#include <memory>
#include <mutex>

#include "engine/stream_state.hpp"

namespace kiln::detail {

/// Other libraries' memory that no array refers to any more, but that queued work still uses.
class Loans {
 public:
  explicit Loans(runtime::Device& device) : device_(device) {}
  ~Loans();

  void hold_until_done(std::shared_ptr<void> owner, const StreamState& stream);
  void release_finished();

 private:
  struct Loan {
    Loan(std::shared_ptr<void> lender, const StreamState& stream)
        : owner(std::move(lender)), done(stream) {}

    std::shared_ptr<void> owner;
    DeviceEvent done;
  };

  runtime::Device& device_;
  std::mutex mutex_;
  std::list<Loan> loans_;
};

}  // namespace kiln::detail
