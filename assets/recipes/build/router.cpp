#include "router.h"

int route(const std::string &path) { return matches(path, "/users/[0-9]+") ? 200 : 404; }
