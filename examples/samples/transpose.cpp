// transpose SIDE ROUNDS: transposes a matrix there and back, and checks the result.
#include <iostream>

#include "opencl.hpp"

using namespace example;

int main(int argc, char** argv) {
  if (argc != 3) {
    std::cerr << "usage: transpose SIDE ROUNDS\n";
    return 2;
  }
  const int side = std::stoi(argv[1]);
  const int rounds = std::stoi(argv[2]);
  const std::size_t size = static_cast<std::size_t>(side) * side;

  const Buffer matrix(ramp(size));
  const Buffer scratch(size);
  launch("fill", size, {scratch, 0.0F});
  for (int round = 0; round < rounds; round++) {
    launch("transpose", size, {matrix, scratch, side});
    launch("transpose", size, {scratch, matrix, side});
  }
  if (matrix.read() != ramp(size)) {
    std::cerr << "two transposes changed the matrix\n";
    return 1;
  }
}
