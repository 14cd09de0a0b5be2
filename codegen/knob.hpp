#pragma once
#include <cstdlib>
#include <cstring>
#include <string>
inline int knob(const char* name, int otherwise) {
  static const bool any = std::getenv("KNOBS") != nullptr;
  if (!any) return otherwise;
  const char* at = std::strstr(std::getenv("KNOBS"), (std::string(name) + "=").c_str());
  return at ? std::atoi(at + std::strlen(name) + 1) : otherwise;
}
