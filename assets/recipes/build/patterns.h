#pragma once
#include <regex>
#include <string>

inline bool matches(const std::string &text, const std::string &pattern) {
  return std::regex_match(text, std::regex(pattern));
}
