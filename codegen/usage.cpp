#include "codegen/usage.hpp"

#include <algorithm>
#include <set>
#include <utility>

#include "codegen/includes.hpp"
#include "codegen/tokenizer.hpp"

namespace kiln::codegen {
namespace {

using Names = std::set<std::string_view>;

bool assigns(const Token& token) {
  return token.is_any_of(
      {"=", "+=", "-=", "*=", "/=", "%=", "&=", "|=", "^=", "<<=", ">>=", "++", "--"});
}

bool is_thread_name(const Token& token) {
  return std::ranges::any_of(
      std::initializer_list<std::string_view>{"threadIdx", "blockIdx", "blockDim", "gridDim",
                                              "__shared__", "__sync", "__shfl", "__ballot", "__any",
                                              "__all", "__match_", "__reduce_", "__activemask",
                                              "CUPY_FOR", "cooperative_groups"},
      [&](std::string_view prefix) { return token.text.starts_with(prefix); });
}

/// A run of tokens that can be looked at past either end.
class Tokens {
 public:
  void append(const Token& token) { tokens_.push_back(token); }
  void append(std::string_view source) {
    for (const Token& token : tokenize(source)) append(token);
    append(separator);
  }

  const Token& operator[](int at) const { return at >= 0 && at < size() ? tokens_[at] : separator; }
  int size() const { return static_cast<int>(tokens_.size()); }
  auto begin() const { return tokens_.begin(); }
  auto end() const { return tokens_.end(); }

  bool has(std::string_view name) const {
    return std::ranges::find(tokens_, name, &Token::text) != end();
  }

  /// Whether `holds(at)` wherever the variable `name` appears.
  bool always(std::string_view name, auto holds) const {
    for (int at = 0; at < size(); ++at) {
      if (tokens_[at] == name && !(*this)[at - 1].is_any_of({".", "->"}) && !holds(at))
        return false;
    }
    return true;
  }

  /// Call it once all tokens are there.
  void find_partners() { partners_ = pair_brackets(tokens_); }
  int partner(int bracket) const { return partners_[bracket]; }

  /// Whether the token is an `&` that follows neither a value nor a declaration's type.
  bool may_take_address(int at) const {
    if ((*this)[at] != "&") return false;
    const Token& before = (*this)[at - 1];
    if (before.is_identifier()) return before == "return" || (*this)[at - 2] == "define";
    if (before != ")") return !before.is_any_of({"]", ">"}) && before.kind != TokenKind::number;
    // Parentheses that hold arithmetic are no cast.
    for (int inside = at - 2; !(*this)[inside].is_any_of({"(", ")", "]", ";"}); --inside) {
      if ((*this)[inside].is_any_of({"+", "-", "^", "|", "<<", "==", "!=", "<=", ">="}) ||
          (*this)[inside].kind == TokenKind::number) {
        return false;
      }
    }
    return true;
  }

  static constexpr Token separator{";", TokenKind::punctuation, true};

 private:
  std::vector<Token> tokens_;
  std::vector<int> partners_;
};

class Reader {
 public:
  explicit Reader(const Program& program) : program_(program) {
    const Code& code = program.code;
    for (const std::string* text : {&code.reduce_expr, &code.post_map_expr, &code.identity}) {
      outside_map_.append(*text);
      body_.append(*text);
      note_includes(*text);
    }
    for (const std::string* text :
         {&code.loop_prep, &code.operation, &code.after_loop, &code.map_expr}) {
      body_.append(*text);
      note_includes(*text);
    }
    if (body_.has("kiln_row")) outside_map_.append(code.loop_prep);
    all_ = body_;
    for (const std::string& macro : program.macros) {
      for (const Token& token : tokenize(macro)) add_to_macro(token);
      body_.append(Tokens::separator);
      all_.append(macro);
    }
    all_.append(code.preamble);
    note_includes(code.preamble);
    all_.append(code.reduce_type);
    for (const Parameter& parameter : program.parameters) all_.append(parameter.type);
    read_macros();
    body_.find_partners();
    all_.find_partners();
    find_aliases();
    find_addresses();
  }

  Usage usage() const {
    Usage usage;
    const bool element_index = names("_j");
    usage.coordinates = !program_.is_reduction && !only_asks_for("_ind", {"size"});
    usage.position = usage.coordinates || element_index || names("_J") ||
                     ((!program_.is_reduction || program_.is_pointer_form) && names("i"));
    usage.kept_position = program_.is_reduction && (element_index || names("_i"));
    usage.sizes = element_index || names("_ind") || names("_in_ind") || names("_out_ind") ||
                  (program_.is_pointer_form && names("n"));
    usage.threads = !program_.is_reduction && std::ranges::any_of(all_, is_thread_name);
    usage.rows = body_.has("kiln_row");
    usage.only_at_i = program_.is_pointer_form && pointers_are_only_at_i();
    usage.map_writes = program_.is_reduction &&
                       std::ranges::any_of(program_.parameters, [&](const Parameter& parameter) {
                         return may_write_through(parameter, usage.only_at_i);
                       });
    usage.computes_with_i =
        has_unseen_macros_ || !body_.always("i", [&](int at) { return is_at_i(at - 2); });
    usage.branches = std::ranges::any_of(body_, [](const Token& token) {
      return token.is_any_of({"if", "?", "&&", "||", "and", "or", "for", "while", "switch"});
    });
    for (const Parameter& parameter : program_.parameters) {
      usage.parameters.push_back(usage_of(parameter));
    }
    Names identifiers;
    for (const Token& token : all_) {
      if (token.is_identifier()) identifiers.insert(token.text);
    }
    usage.identifiers.assign(identifiers.begin(), identifiers.end());
    return usage;
  }

 private:
  void note_includes(std::string_view text) {
    has_unseen_macros_ |= !std::ranges::all_of(find_includes(text), &Include::is_known);
  }

  /// A macro may expand in the body, so it counts as part of it.
  void add_to_macro(const Token& token) {
    body_.append(token);
    if (token.is_identifier()) aliases_.insert(token.text);
    has_unseen_macros_ |= token == "##";
  }

  void read_macros() {
    for (int at = 0; at < all_.size(); ++at) {
      if (all_[at] != "#" || all_[at + 1] != "define") continue;
      for (at += 2; !all_[at].starts_line; ++at) add_to_macro(all_[at]);
      body_.append(Tokens::separator);
      --at;
    }
  }

  /// Notes the names that may be references to an operand.
  void find_aliases() {
    Names deduced{"auto"};
    for (int at = 0; at < all_.size(); ++at) {
      const Token& before = all_[at - 1];
      if (before.is_any_of({"class", "typename"})) deduced.insert(all_[at].text);
      const bool after_type = (before.is_identifier() && before != "return") || before == ">" ||
                              (before == ")" && all_[all_.partner(at - 1) - 1] == "decltype");
      // Of the references spelt `&&`, only a deduced one can bind to an operand.
      if ((all_[at] == "&" && after_type) || (all_[at] == "&&" && deduced.contains(before.text))) {
        int name = at + 1;
        while (all_[name] == "(" || all_[name].text.starts_with("__restrict")) ++name;
        aliases_.insert(all_[name].text);
      }
    }
  }

  /// Notes the names whose address is taken. Those of a subscript, or before one, are not.
  void find_addresses() {
    struct Subscript {
      int end;
      int operand_end;  ///< Of the code around it.
    };
    std::vector<Subscript> open;
    int operand_end = -1;
    for (int at = 0; at < all_.size(); ++at) {
      if (all_[at] == "[") {
        open.push_back({all_.partner(at), std::exchange(operand_end, -1)});
      } else if (!open.empty() && open.back().end == at) {
        operand_end = std::max(operand_end, open.back().operand_end);
        open.pop_back();
      } else if (at <= operand_end && all_[at].is_identifier() && all_[at + 1] != "[") {
        addressed_.insert(all_[at].text);
      }
      if (all_.may_take_address(at) || all_[at].text.ends_with("addressof")) {
        operand_end = std::max(operand_end, end_of_operand(at + 1));
      }
    }
  }

  /// A cast, call or conditional may give back any of the names in its parentheses.
  int end_of_operand(int first) const {
    int last = first;
    if (all_[first].text.ends_with("_cast")) {
      do {
        ++last;
      } while (!all_[last].is_any_of({"(", ";"}) && !all_[last].text.ends_with("_cast"));
    } else if (all_[first].is_identifier() && all_[first + 1] == "(") {
      ++last;
    }
    return all_[last] == "(" ? all_.partner(last) : last;
  }

  /// Whether the code may mention one of the names that the generator supplies.
  bool names(std::string_view name) const { return has_unseen_macros_ || body_.has(name); }

  bool only_asks_for(std::string_view name, std::initializer_list<std::string_view> members) const {
    return body_.always(
        name, [&](int at) { return body_[at + 1] == "." && body_[at + 2].is_any_of(members); });
  }

  bool is_at_i(int at) const {
    return body_[at + 1] == "[" && body_[at + 2] == "i" && body_[at + 3] == "]";
  }

  bool takes_address_of_an_alias() const {
    return std::ranges::any_of(addressed_, [&](auto name) { return aliases_.contains(name); });
  }

  /// False if `i` may be changed, redeclared, or passed by reference to the user's own function.
  bool i_is_only_read() const {
    return !aliases_.contains("i") && body_.always("i", [&](int at) {
      const Token& before = body_[at - 1];
      const Token& after = body_[at + 1];
      const bool may_bind =
          before.is_any_of({"(", ",", "=", "{"}) && after.is_any_of({")", ",", ";", "}"});
      return !assigns(after) && !before.is_any_of({"++", "--", "&"}) && !before.is_identifier() &&
             (!may_bind || aliases_.empty());
    });
  }

  bool pointers_are_only_at_i() const {
    const auto only_at_i = [&](const Parameter& parameter) {
      if (parameter.passing != Passing::pointer) return true;
      const bool is_outside_map = outside_map_.has(parameter.name);
      return body_.always(parameter.name, [&](int at) {
        int before = at - 1;
        while (body_[before] == "(") --before;
        return is_at_i(at) && !body_.may_take_address(before) && !is_outside_map;
      });
    };
    return !has_unseen_macros_ && !takes_address_of_an_alias() && i_is_only_read() &&
           std::ranges::all_of(program_.parameters, only_at_i);
  }

  /// Elements that move to a reduction's registers are const, so a hidden write does not compile.
  bool may_write_through(const Parameter& parameter, bool only_at_i) const {
    if (parameter.passing != Passing::pointer || !parameter.is_written) return false;
    if (!only_at_i && (has_unseen_macros_ || !aliases_.empty())) return true;
    return !body_.always(parameter.name, [&](int at) {
      if (body_[at + 1] != "[") return false;
      int before = at - 1;
      int after = body_.partner(at + 1) + 1;
      while (body_[before] == "(") --before;
      while (body_[after] == ")") ++after;
      return !body_.may_take_address(before) && !body_[before].is_any_of({"++", "--"}) &&
             !assigns(body_[after]);
    });
  }

  ParameterUsage usage_of(const Parameter& parameter) const {
    const std::string& name = parameter.name;
    const std::string array = "_raw_" + name;
    const bool may_be_pasted = body_.has("_raw_");  // As in `_raw_##name`.
    return {
        .in_memory = addressed_.contains(name) || takes_address_of_an_alias() || may_be_pasted ||
                     !only_asks_for(array, {"size", "shape", "strides", "ndim"}),
        .as_array = parameter.passing == Passing::plain && (may_be_pasted || body_.has(array)),
        .assigned =
            !body_.always(name, [&](int at) { return !is_at_i(at) || !assigns(body_[at + 4]); }),
        .outside_map =
            name != "a" && name != "b" && !outside_map_.always(name, [](int) { return false; })};
  }

  const Program& program_;
  Tokens body_;         ///< The code that sees the parameters.
  Tokens outside_map_;  ///< The part of it that sees no plain input.
  Tokens all_;
  Names addressed_;
  Names aliases_;
  bool has_unseen_macros_ = false;
};

/// The names that the generator supplies only on demand.
std::string supplied_names(const Program& program) {
  const Usage& usage = program.usage;
  std::string names = usage.position ? " i" : "";
  if (usage.kept_position) names += " _i";
  if (usage.sizes) names += usage.coordinates ? " _ind" : " size";
  for (int at = 0; at < program.parameter_count(); ++at) {
    if (usage.parameters[at].as_array) names += " _raw_" + program.parameters[at].name;
  }
  return names;
}

}  // namespace

Usage find_usage(const Program& program) { return Reader(program).usage(); }

void heed_headers(Program& program, std::string_view headers, bool is_complete) {
  Program whole = program;
  (whole.code.preamble += '\n') += headers;
  const Usage seen = find_usage(whole);
  const std::string supplied_before = supplied_names(program);
  Usage& usage = program.usage;
  usage.position |= seen.position;
  usage.kept_position |= seen.kept_position;
  usage.sizes |= seen.sizes;
  usage.coordinates |= seen.coordinates;
  usage.threads = seen.threads || (!is_complete && !program.is_reduction);
  usage.only_at_i = seen.only_at_i && is_complete;
  usage.map_writes = seen.map_writes;
  for (int at = 0; at < program.parameter_count(); ++at) {
    usage.parameters[at].in_memory = seen.parameters[at].in_memory || !is_complete;
    usage.parameters[at].as_array |= seen.parameters[at].as_array;
  }
  // These names change the kernel's arguments, and the headers may be edited before it is compiled.
  // As a macro, they are part of its key.
  if (const std::string supplied = supplied_names(program); supplied != supplied_before) {
    program.macros.push_back("KILN_NAMES_FOR_HEADERS=" + supplied.substr(1));
  }
}

}  // namespace kiln::codegen
