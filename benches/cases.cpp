// 200 Catch2 cases that each launch a short kernel. With BENCH_CRASH set, ten of them crash.
#include <cstdlib>
#include <utility>

#include "catch.hpp"
#include "opencl.hpp"

namespace {

void launch_and_check(int number) {
  const example::Buffer buffer(1024);
  example::launch("fill", 1024, {buffer, static_cast<float>(number)});
  if (number % 20 == 10 && std::getenv("BENCH_CRASH") != nullptr) std::abort();
  REQUIRE(buffer.read().back() == static_cast<float>(number));
}

template <int kNumber>
void register_one() {
  const std::string name = "case_" + std::to_string(kNumber);
  REGISTER_TEST_CASE(
      +[] { launch_and_check(kNumber); }, name, "");
}

template <int... kNumbers>
bool register_all(std::integer_sequence<int, kNumbers...> /*numbers*/) {
  (register_one<kNumbers>(), ...);
  return true;
}

const bool kRegistered = register_all(std::make_integer_sequence<int, 200>{});

}  // namespace
