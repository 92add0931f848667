#include "patterns.h"

bool is_key(const std::string &word) { return !word.empty() && word[0] != '#'; }
