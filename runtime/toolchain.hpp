// What the two compilers have in common.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "runtime/compiler.hpp"

namespace kiln::runtime {

/// The source's text, marked so that diagnostics carry its name wherever the file is put.
std::string named_text(const Source& source);

/// Whether `text` holds any of `parts`.
bool mentions(std::string_view text, std::initializer_list<std::string_view> parts);

bool is_one_of(std::string_view text, std::initializer_list<std::string_view> choices);

/// Takes every mention of `folder` out of a compiler's log.
std::string without_folder(std::string log, std::string_view folder);

/// Changes when the file is replaced; nothing if it does not exist.
std::optional<std::string> file_identity(const std::filesystem::path& file);

/// The non-empty entries of an environment variable that is separated by colons.
std::vector<std::filesystem::path> folders_in(const char* variable);

/// One of NVRTC's options, however it was spelt.
struct Option {
  std::string name;   ///< The short form, as "-std" or "-I", if Kiln acts on it; else as given.
  std::string value;  ///< Empty for an option that Kiln only passes on.

  /// As one argument, which is the same for NVRTC and for the host's compiler.
  std::string spelling() const;
};

std::vector<Option> parse_options(const std::vector<std::string>& arguments);

}  // namespace kiln::runtime
