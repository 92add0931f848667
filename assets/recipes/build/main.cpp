#include "router.h"
#include <iostream>

int main(int count, char **words) { std::cout << route(count > 1 ? words[1] : "/") << '\n'; }
