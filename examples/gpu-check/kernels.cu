// The tests of scripts/gpu-check. Most of them misbehave on purpose.

#include <chrono>
#include <cstdlib>
#include <fstream>
#include <iostream>
#include <string>
#include <thread>
#include <vector>

#include "harness.hpp"
#include "runtime.hpp"

constexpr int kThreads = 256;
// About two minutes. No time limit is that long, and the GPU comes free even if nothing kills it.
constexpr long long kSpinCycles = 200'000'000'000;

__global__ void square(int* out) { out[threadIdx.x] = static_cast<int>(threadIdx.x * threadIdx.x); }

__global__ void spin_for_ever(int* out) {
  const long long began = clock64();
  while (clock64() - began < kSpinCycles) {
  }
  *out = 1;
}

void expect_square(int wanted) {
  const Buffer buffer(kThreads);
  square<<<1, kThreads>>>(buffer.data());
  CHECK(GPU(DeviceSynchronize)());
  const int found = buffer.at(12);
  if (found != wanted)
    FAIL("expected " + std::to_string(wanted) + ", got " + std::to_string(found));
}

void pass() { expect_square(144); }

void wrong_result() { expect_square(145); }

void write_to_nowhere() { square<<<1, kThreads>>>(nullptr); }

void illegal_access() {
  write_to_nowhere();
  CHECK(GPU(DeviceSynchronize)());
}

// It passes, and every later call in its process fails.
void unnoticed_illegal_access() {
  write_to_nowhere();
  static_cast<void>(GPU(DeviceSynchronize)());
}

void endless_kernel() {
  const Buffer buffer(1);
  spin_for_ever<<<1, 1>>>(buffer.data());
  CHECK(GPU(DeviceSynchronize)());
}

void too_much_memory() {
  size_t free = 0;
  size_t total = 0;
  CHECK(GPU(MemGetInfo)(&free, &total));
  const Buffer buffer(total);
}

// Allocations are rounded up, so only a checker notices.
void overrun_by_one() {
  const Buffer buffer(kThreads - 1);
  square<<<1, kThreads>>>(buffer.data());
  CHECK(GPU(DeviceSynchronize)());
}

void twenty_launches() {
  for (int launch = 0; launch < 20; ++launch) pass();
}

void append_line(const char* file, const std::string& line) {
  std::ofstream(file, std::ios::app) << line + "\n";
}

void record_only_gpu(const std::string& test) {
  if (device_count() != 1) FAIL("it sees " + std::to_string(device_count()) + " GPUs");
  pass();
  append_line("pinned.txt", test + " " + bus_id());
}

// As RAPIDS' launcher and rocPRIM's tests do.
void use_ctests_gpu() {
  const char* group = std::getenv("CTEST_RESOURCE_GROUP_0_GPUS");
  if (group == nullptr) FAIL("it was given no resource group");
  CHECK(GPU(SetDevice)(std::stoi(std::string(group).substr(sizeof "id:" - 1))));
}

// Holds most of its share of the memory, so a GPU that is given too much runs out.
void hold_share(int percent) {
  size_t free = 0;
  size_t total = 0;
  CHECK(GPU(MemGetInfo)(&free, &total));
  const Buffer buffer(total / sizeof(int) / 100 * percent * 6 / 10);
  append_line("load.txt", bus_id() + " " + std::to_string(percent));
  pass();
  std::this_thread::sleep_for(std::chrono::seconds(2));
  append_line("load.txt", bus_id() + " " + std::to_string(-percent));
}

void health() {
  if (std::ifstream("sick")) illegal_access();
  pass();
}

// The GPU is not harmed: only the probe fails from here on.
void fail_and_sicken() {
  append_line("sick", "");
  wrong_result();
}

std::vector<harness::Test> all_tests() {
  std::vector<harness::Test> tests = {
      {"Health", "Answers", health},
      {"Sick", "Fails", fail_and_sicken},
      {"Sick", "Next", pass},
      {"Faults", "First", pass},
      {"Faults", "IllegalAccess", illegal_access},
      {"Faults", "AfterIllegalAccess", pass},
      {"Faults", "EndlessKernel", endless_kernel},
      {"Faults", "AfterEndlessKernel", pass},
      {"Faults", "TooMuchMemory", too_much_memory},
      {"Faults", "AfterTooMuchMemory", pass},
      {"Faults", "WrongResult", wrong_result},
      {"Faults", "AfterWrongResult", pass},
      {"Context", "First", pass},
      {"Context", "Breaks", unnoticed_illegal_access},
      {"Context", "Victim", pass},
      {"Context", "Last", pass},
      {"Overrun", "First", pass},
      {"Overrun", "ByOne", overrun_by_one},
      {"Overrun", "Last", pass},
      {"Profiled", "TwentyLaunches", twenty_launches},
      {"Shares", "Whole", [] { hold_share(100); }},
  };
  const auto add = [&](const char* suite, int count, const auto& body) {
    for (int number = 0; number < count; ++number) {
      const std::string name = "N" + std::to_string(number);
      tests.push_back({suite, name, [=] { body(suite + ("." + name)); }});
    }
  };
  add("Shares", 32, [](const std::string&) { hold_share(25); });
  add("Slots", 32, [](const std::string&) {
    use_ctests_gpu();
    hold_share(25);
  });
  add("Pinned", 16, record_only_gpu);
  add("Short", 200, [](const std::string&) {
    use_ctests_gpu();
    pass();
  });
  return tests;
}

int print_devices() try {
  for (int device = 0; device < device_count(); ++device) {
    DeviceProperties properties;
    CHECK(GPU(SetDevice)(device));
    CHECK(GPU(GetDeviceProperties)(&properties, device));
    std::cout << bus_id() << ' ' << properties.name << '\n';
  }
  return 0;
} catch (const harness::Failure& failure) {
  std::cerr << failure.message << '\n';
  return 1;
}

int main(int argc, char** argv) {
  const std::vector<std::string> args(argv + 1, argv + argc);
  if (args == std::vector<std::string>{"--devices"}) return print_devices();
  return harness::run(all_tests(), args);
}
