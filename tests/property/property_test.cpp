// Random code on random layouts, against plain loops on the host. docs/testing.md has the settings.
#include <fmt/format.h>

#include <mutex>
#include <thread>

#include "tests/property/family.hpp"
#include "tests/property/trial.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/setting.hpp"
#include "tests/support/threads.hpp"

namespace kiln::test {
namespace {

/// What any number of threads have found.
class Survey {
 public:
  explicit Survey(std::int64_t seed) : seed_(seed) {}

  /// Runs `count` of a family's cases from `first` on, or up to one that fails.
  void run(std::int64_t family_number, std::int64_t first, std::int64_t count) {
    if (const std::scoped_lock lock(mutex_); failures_ >= most_failures) return;
    Family family(seed_, family_number);
    for (std::int64_t member = 0; member < first + count; ++member, family.advance()) {
      if (member < first) continue;
      const std::optional<std::string> fault =
          try_case(family, member == first, Dice({seed_, family_number, member}));
      const std::vector<std::string> reached = family.reached();
      const std::scoped_lock lock(mutex_);
      ++cases_;
      for (const std::string& goal : reached) ++cases_by_goal_[goal];
      if (!fault) continue;
      ++failures_;
      // At once, since a long run may be stopped before its end.
      fmt::print(stderr, "KILN_TEST_SEED={} KILN_TEST_FAMILY={} KILN_TEST_MEMBER={}\n{}\n{}{}\n",
                 seed_, family_number, member, describe(family.subject(), family.call()),
                 family.variants(), *fault);
      return;
    }
  }

  void check_results() const {
    REQUIRE(failures_ == 0);
    fmt::print("{} cases of seed {} on {}, with {} compiles\n", cases_, seed_,
               guarded_engine(false).device().name,
               guarded_engine(false).stats().compiles + guarded_engine(true).stats().compiles);
  }

  void check_goals() {
    for (const Goal& goal : goals()) {
      fmt::print("{:>8} {}\n", cases_by_goal_[goal.name], goal.name);
      INFO(goal.name);
      CHECK(cases_by_goal_[goal.name] > 0);
    }
  }

 private:
  static constexpr int most_failures = 10;

  static std::optional<std::string> try_case(const Family& family, bool is_first, Dice dice) {
    try {
      if (is_first && !family.engine().device().is_gpu) family.compile_for_gpu();
      return try_call(family.engine(), family.subject(), family.call(), dice);
    } catch (const Error& error) {
      return error.what();
    }
  }

  std::int64_t seed_;
  std::mutex mutex_;
  std::int64_t cases_ = 0;
  std::map<std::string, std::int64_t> cases_by_goal_;
  int failures_ = 0;
};

}  // namespace

TEST_CASE("every schedule agrees with the host, and writes nowhere else") {
  Survey survey(setting("KILN_TEST_SEED", 1));
  const std::int64_t families =
      setting("KILN_TEST_FAMILIES", setting("KILN_TEST_ROUNDS", 3) * std::ssize(goals()));
  const std::int64_t members = (setting("KILN_TEST_CASES", 40 * families) - 1) / families + 1;

  if (const std::int64_t family = setting("KILN_TEST_FAMILY", -1); family >= 0) {
    const std::int64_t member = setting("KILN_TEST_MEMBER", -1);
    survey.run(family, std::max<std::int64_t>(member, 0), member >= 0 ? 1 : members);
    survey.check_results();
    return;
  }
  spread(families, setting("KILN_TEST_THREADS", std::thread::hardware_concurrency()),
         [&](std::int64_t family) { survey.run(family, 0, members); });
  survey.check_results();
  survey.check_goals();
}

}  // namespace kiln::test
