#pragma once
#include "patterns.h"

int route(const std::string &path);
