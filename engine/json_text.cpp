#include "engine/json_text.hpp"

#include <set>

#include "core/limits.hpp"

namespace kiln::detail {
namespace {

/// Goes over the text before anything is built from it. The parser's own callback would take time
/// that grows with the square of a list's length.
class Checker final : public Json::json_sax_t {
 public:
  bool start_object(std::size_t /*size*/) override { return open(); }
  bool start_array(std::size_t /*size*/) override { return open(); }
  bool end_object() override { return close(); }
  bool end_array() override { return close(); }

  /// The parser would let the later of two equal keys win, silently.
  bool key(std::string& name) override {
    if (!open_keys_.back().insert(name).second) {
      fail(ErrorKind::file, "the key '{}' is given twice in one object", name);
    }
    limits::json_keys.check(open_keys_.back().size());
    return true;
  }

  bool parse_error(std::size_t /*position*/, const std::string& /*token*/,
                   const Json::exception& error) override {
    const std::string_view message = error.what();
    fail(ErrorKind::file, "not JSON in UTF-8: {}", message.substr(message.find("] ") + 2));
  }

  bool null() override { return true; }
  bool boolean(bool /*value*/) override { return true; }
  bool number_integer(std::int64_t /*value*/) override { return true; }
  bool number_unsigned(std::uint64_t /*value*/) override { return true; }
  bool number_float(double /*value*/, const std::string& /*text*/) override { return true; }
  bool string(std::string& /*value*/) override { return true; }
  bool binary(Json::binary_t& /*value*/) override { return true; }

 private:
  bool open() {
    open_keys_.emplace_back();
    limits::json_depth.check(open_keys_.size());
    return true;
  }

  bool close() {
    open_keys_.pop_back();
    return true;
  }

  std::vector<std::set<std::string>> open_keys_;
};

}  // namespace

Json parse_json(std::string_view text) {
  limits::kernel_file.check(text.size());
  Checker checker;
  Json::sax_parse(text, &checker, Json::input_format_t::json, /*strict=*/true,
                  /*ignore_comments=*/true);
  return Json::parse(text, nullptr, /*allow_exceptions=*/true, /*ignore_comments=*/true);
}

std::string dump(const Json& root) {
  try {
    std::string text = root.dump(2) + '\n';
    limits::kernel_file.check(text.size());  // Or it could not be read back.
    return text;
  } catch (const Json::type_error&) {
    fail(ErrorKind::file, "a kernel's text is not UTF-8, which a kernel file needs");
  }
}

}  // namespace kiln::detail
