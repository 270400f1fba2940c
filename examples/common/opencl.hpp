// The little OpenCL that the example's tests need: one device, buffers and kernel launches.
#pragma once

#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>

#include <cstddef>
#include <string>
#include <type_traits>
#include <vector>

namespace example {

// Throws std::runtime_error, naming `call`, unless `status` is CL_SUCCESS.
void check(cl_int status, const char* call);

// The first OpenCL device. It starts on first use, so listing tests costs nothing.
struct Device {
  cl_device_id id;
  cl_context context;
  cl_command_queue queue;
  cl_program program;

  static Device& get();
  static std::size_t count();
};

class Buffer {
 public:
  explicit Buffer(const std::vector<float>& values);
  explicit Buffer(std::size_t size) : Buffer(std::vector<float>(size)) {}
  Buffer(const Buffer&) = delete;
  Buffer& operator=(const Buffer&) = delete;
  ~Buffer() { clReleaseMemObject(memory_); }

  std::vector<float> read() const;
  const cl_mem& memory() const { return memory_; }

 private:
  cl_mem memory_;
  std::size_t size_;
};

struct Argument {
  Argument(const Buffer& buffer) : size(sizeof(cl_mem)), value(&buffer.memory()) {}
  template <typename T, typename = std::enable_if_t<std::is_arithmetic_v<T>>>
  Argument(const T& scalar) : size(sizeof(T)), value(&scalar) {}

  std::size_t size;
  const void* value;
};

// Runs the kernel `name` over `items` work-items and returns the device's time in nanoseconds.
cl_ulong launch(const std::string& name, std::size_t items, const std::vector<Argument>& args);

// 0, 1, 2, ...
std::vector<float> ramp(std::size_t size);

}  // namespace example
