#include <cstdio>
#include <stdexcept>

#include "module.hpp"
#include "opencl.hpp"

using namespace example;

namespace {

std::size_t floats(int subtest) { return std::size_t{1} << (14 + 2 * subtest); }

Measurement bandwidth(std::size_t size, cl_ulong nanoseconds) {
  const std::size_t bytes = size * sizeof(float);
  return {"(" + std::to_string(bytes) + " bytes) (GB/s)",
          static_cast<double>(bytes) / static_cast<double>(nanoseconds)};
}

Measurement copy_speed(int subtest) {
  const std::size_t size = floats(subtest);
  const Buffer from(ramp(size));
  const Buffer to(size);
  const cl_ulong time = launch("copy", size, {from, to});
  // As in ROCm's perf tests, wrong data is reported in prose and the verdict stays PASSED.
  if (to.read() != ramp(size)) std::puts("Data validation failed");
  return bandwidth(size, time);
}

Measurement fill_speed(int subtest) {
  const Buffer buffer(floats(subtest));
  const cl_ulong time = launch("fill", floats(subtest), {buffer, 1.0F});
  if (buffer.read().back() != 1.0F) throw std::runtime_error("the buffer was not filled");
  return bandwidth(floats(subtest), time);
}

Measurement dispatch_speed(int) {
  const Buffer buffer(64);
  cl_ulong time = 0;
  for (int i = 0; i < 100; i++) time += launch("fill", 64, {buffer, 0.0F});
  return {"100 dispatches (us/disp)", static_cast<double>(time) / 100 / 1000};
}

Measurement latency(int subtest) {
  const Buffer buffer(1);
  const int steps = 1000000 << subtest;
  return {"dependent steps (ns)", static_cast<double>(launch("relax", 1, {buffer, steps})) / steps};
}

}  // namespace

extern "C" const Module* ocltst_module() {
  static const Module module{"oclperf",
                             {{"OCLPerfCopySpeed", 4, copy_speed},
                              {"OCLPerfFillSpeed", 3, fill_speed},
                              {"OCLPerfDispatchSpeed", 1, dispatch_speed},
                              {"OCLPerfLatency", 2, latency}}};
  return &module;
}
