#include "runtime/cpu/division_guard.hpp"

#include <ucontext.h>

#include <csignal>
#include <cstdint>

namespace kiln::runtime::cpu {
namespace {

thread_local bool is_covered = false;
struct sigaction hosts_action;

#ifdef __x86_64__
/// Steps over a div or idiv, leaving the dividend as the quotient and no remainder. That is also
/// the wrapped result of the other division that traps, the lowest integer by -1.
void skip_division(mcontext_t& machine) {
  const auto* code = reinterpret_cast<const std::uint8_t*>(machine.gregs[REG_RIP]);
  while (*code != 0xf6 && *code != 0xf7) ++code;    // Prefixes.
  if (*code++ == 0xf7) machine.gregs[REG_RDX] = 0;  // The 8-bit form does not use that register.

  const int mode = *code >> 6;
  int base = *code++ & 7;
  if (mode != 3 && base == 4) base = *code++ & 7;  // An index byte.
  if (mode == 1) code += 1;
  if (mode == 2 || (mode == 0 && base == 5)) code += 4;
  machine.gregs[REG_RIP] = reinterpret_cast<greg_t>(code);
}
#else
void skip_division(mcontext_t& /*machine*/) {}  // Elsewhere a division does not trap.
#endif

void on_arithmetic_fault(int signal, siginfo_t* info, void* context) {
  if (is_covered && info->si_code == FPE_INTDIV) {
    skip_division(static_cast<ucontext_t*>(context)->uc_mcontext);
  } else if (hosts_action.sa_handler == SIG_DFL || hosts_action.sa_handler == SIG_IGN) {
    sigaction(signal, &hosts_action, nullptr);
    raise(signal);
  } else if (hosts_action.sa_flags & SA_SIGINFO) {
    hosts_action.sa_sigaction(signal, info, context);
  } else {
    hosts_action.sa_handler(signal);
  }
}

}  // namespace

DivisionGuard::DivisionGuard() {
  struct sigaction action{};
  action.sa_sigaction = on_arithmetic_fault;
  action.sa_flags = SA_SIGINFO | SA_ONSTACK;
  sigaction(SIGFPE, &action, &hosts_action);
}

DivisionGuard::~DivisionGuard() { sigaction(SIGFPE, &hosts_action, nullptr); }

DivisionGuard::Covered::Covered() { is_covered = true; }
DivisionGuard::Covered::~Covered() { is_covered = false; }

}  // namespace kiln::runtime::cpu
