#include "tests/property/family.hpp"

#include "codegen/variant.hpp"
#include "tests/property/trial.hpp"

namespace kiln::test {
namespace {

/// Cases are drawn for one device, whichever runs them.
constexpr std::string_view drawn_for = "sm_90";

constexpr std::string_view overlap_names[] = {"", "in place", "shifted in place", "across output"};

std::string schedule_of(const Plan& plan) {
  if (plan.variant.starts_with("general")) return "general " + plan.schedule;
  if (plan.reason.starts_with("the inputs disagree")) return "rows with a rival";
  for (const char* const form : {" unsplit", " folded", " realigned"}) {
    if (plan.variant.find(form) != std::string::npos) return plan.schedule + form;
  }
  return plan.grid.y > 1 ? plan.schedule + " split" : plan.schedule;
}

std::vector<std::string> goals_of(const Subject& subject, const Call& call,
                                  const std::vector<Plan>& plans) {
  if (subject.fused_axis && plans.size() > 1) return {"several kernels"};
  std::vector<std::string> names{schedule_of(plans.back())};
  for (const Overlap overlap : {Overlap::in_place, Overlap::shifted, Overlap::across}) {
    if (std::ranges::count(call.operands, overlap, &Operand::overlap) > 0) {
      names.emplace_back(overlap_names[static_cast<int>(overlap)]);
    }
  }
  return names;
}

std::string variants_of(const std::vector<Plan>& plans) {
  std::string text;
  for (const Plan& plan : plans) text += plan.variant + '\n';
  return text;
}

std::vector<Goal> list_goals() {
  using codegen::ScheduleKind;
  std::vector<Goal> goals;
  for (int at = 0; at <= static_cast<int>(ScheduleKind::columns); ++at) {
    const auto kind = static_cast<ScheduleKind>(at);
    const std::string name(name_of(kind));
    if (kind >= ScheduleKind::rows) {
      for (const char* const form : {"", " split", " unsplit"})
        goals.push_back({name + form, draw_reduction});
    } else {
      goals.push_back({name, is_rowwise(kind) ? draw_fused : draw_map});
    }
  }
  goals.insert(goals.end(), {{"columns folded", draw_reduction},
                             {"rows with a rival", draw_reduction},
                             {"tiled realigned", draw_map},
                             {"several kernels", draw_fused},
                             {"general flat", draw_map},
                             {"general rows", draw_reduction},
                             {"general rowwise", draw_fused}});
  for (const std::string_view name : std::span(overlap_names).subspan(1)) {
    goals.push_back({std::string(name), draw_map});
  }
  return goals;
}

}  // namespace

const std::vector<Goal>& goals() {
  static const std::vector<Goal> all = list_goals();
  return all;
}

/// A few blockings of single lanes would get nearly every family. So it draws several candidates,
/// takes two of the blockings among them, and keeps the one with more lanes.
Family::Family(std::int64_t seed, std::int64_t number)
    : dice_({seed, number}),
      goal_(goals()[number % goals().size()]),
      engine_(guarded_engine(goal_.name.starts_with("general"))) {
  constexpr int most_tries = 20'000;
  std::map<std::string, std::pair<Subject, Call>> by_blocking;
  for (int tries = 0, found = 0; found < 12 && tries < (found > 0 ? 400 : most_tries); ++tries) {
    if (tries % 4 == 0) subject_ = goal_.draw(dice_, engine_, "family_" + std::to_string(number));
    call_ = draw_call(dice_, *subject_);
    const std::vector<Plan> plans = plans_for(call_, drawn_for);
    if (!is_at_goal(call_, plans)) continue;
    const std::string& variant = plans.back().variant;
    by_blocking.try_emplace(variant.substr(0, variant.find(" rank")), *subject_, call_);
    ++found;
  }
  if (by_blocking.empty()) throw std::runtime_error("no random call reaches " + goal_.name);
  const auto lanes = [](const auto& candidate) {
    return std::atoi(candidate.first.substr(candidate.first.rfind(' ')).c_str());
  };
  const auto first = dice_.pick(by_blocking);
  const auto second = dice_.pick(by_blocking);
  std::tie(subject_, call_) = (lanes(first) >= lanes(second) ? first : second).second;
  variants_ = variants_of(plans_for(call_, drawn_for));
}

void Family::advance() {
  for (int tries = 0, moves = 0; tries < 24 && moves < 4; ++tries) {
    const Call other = vary(dice_, *subject_, call_);
    const std::vector<Plan> plans = plans_for(other, drawn_for);
    if (variants_of(plans) != variants_ || !is_at_goal(other, plans)) continue;
    call_ = other;
    ++moves;
  }
}

void Family::compile_for_gpu() const {
  for (const auto& [kernel, arguments, options] : steps_of(engine_, *subject_, call_)) {
    kernel.compile(kernel.plan(arguments, options, drawn_for).variant, drawn_for);
  }
}

std::vector<Plan> Family::plans_for(const Call& call, std::string_view arch) const {
  std::vector<Plan> plans;
  for (const auto& [kernel, arguments, options] : steps_of(engine_, *subject_, call)) {
    plans.push_back(kernel.plan(arguments, options, arch));
  }
  return plans;
}

bool Family::is_at_goal(const Call& call, const std::vector<Plan>& plans) const {
  return std::ranges::count(goals_of(*subject_, call, plans), goal_.name) > 0;
}

std::vector<std::string> Family::reached() const {
  return goals_of(*subject_, call_, plans_for(call_, {}));
}

std::string Family::variants() const { return variants_of(plans_for(call_, {})); }

}  // namespace kiln::test
