// A helper that sits among the suite's binaries, as in a real install. It is not a suite.
#include <iostream>

#include "opencl.hpp"

int main() { std::cout << example::Device::count() << '\n'; }
