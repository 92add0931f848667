// A few lines that make a compiler work hard: <regex> is mostly templates.
#include <iostream>
#include <map>
#include <regex>
#include <string>

int main() {
  const std::regex word{R"(\w+)"};
  std::map<std::string, int> counts;
  for (std::string line; std::getline(std::cin, line);)
    for (std::sregex_iterator it{line.begin(), line.end(), word}, end; it != end; ++it) ++counts[it->str()];
  for (const auto& [text, count] : counts) std::cout << count << ' ' << text << '\n';
}
