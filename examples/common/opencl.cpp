#include "opencl.hpp"

#include <numeric>
#include <stdexcept>

#include "trace.hpp"

namespace example {
namespace {

const char* kSource = R"(
kernel void fill(global float* out, float value) { out[get_global_id(0)] = value; }

kernel void copy(global const float* in, global float* out) {
  out[get_global_id(0)] = in[get_global_id(0)];
}

kernel void saxpy(float a, global const float* x, global float* y) {
  size_t i = get_global_id(0);
  y[i] += a * x[i];
}

kernel void transpose(global const float* in, global float* out, int side) {
  size_t i = get_global_id(0);
  out[i % side * side + i / side] = in[i];
}

kernel void row_sums(global const float* in, global float* out, int width) {
  size_t row = get_global_id(0);
  float sum = 0;
  for (int i = 0; i < width; i++) sum += in[row * width + i];
  out[row] = sum;
}

kernel void relax(global float* values, int steps) {
  size_t i = get_global_id(0);
  float value = values[i];
  for (int step = 0; step < steps; step++) value = value * 0.5f + 1;
  values[i] = value;
}
)";

cl_platform_id platform() {
  cl_platform_id first;
  check(clGetPlatformIDs(1, &first, nullptr), "clGetPlatformIDs");
  return first;
}

Device open() {
  Device device{};
  cl_int status;
  check(clGetDeviceIDs(platform(), CL_DEVICE_TYPE_ALL, 1, &device.id, nullptr), "clGetDeviceIDs");
  device.context = clCreateContext(nullptr, 1, &device.id, nullptr, nullptr, &status);
  check(status, "clCreateContext");
  device.queue =
      clCreateCommandQueue(device.context, device.id, CL_QUEUE_PROFILING_ENABLE, &status);
  check(status, "clCreateCommandQueue");
  device.program = clCreateProgramWithSource(device.context, 1, &kSource, nullptr, &status);
  check(status, "clCreateProgramWithSource");
  check(clBuildProgram(device.program, 1, &device.id, "", nullptr, nullptr), "clBuildProgram");
  return device;
}

cl_ulong timestamp(cl_event event, cl_profiling_info which) {
  cl_ulong time;
  check(clGetEventProfilingInfo(event, which, sizeof time, &time, nullptr),
        "clGetEventProfilingInfo");
  return time;
}

}  // namespace

void check(cl_int status, const char* call) {
  if (status != CL_SUCCESS) throw std::runtime_error(std::string(call) + " failed");
}

Device& Device::get() {
  static Device device = open();
  return device;
}

std::size_t Device::count() {
  cl_uint devices;
  check(clGetDeviceIDs(platform(), CL_DEVICE_TYPE_ALL, 0, nullptr, &devices), "clGetDeviceIDs");
  return devices;
}

Buffer::Buffer(const std::vector<float>& values) : size_(values.size()) {
  cl_int status;
  memory_ = clCreateBuffer(Device::get().context, CL_MEM_READ_WRITE | CL_MEM_COPY_HOST_PTR,
                           size_ * sizeof(float), const_cast<float*>(values.data()), &status);
  check(status, "clCreateBuffer");
}

std::vector<float> Buffer::read() const {
  std::vector<float> values(size_);
  check(clEnqueueReadBuffer(Device::get().queue, memory_, CL_TRUE, 0, size_ * sizeof(float),
                            values.data(), 0, nullptr, nullptr),
        "clEnqueueReadBuffer");
  return values;
}

cl_ulong launch(const std::string& name, std::size_t items, const std::vector<Argument>& args) {
  const Device& device = Device::get();
  cl_int status;
  cl_kernel kernel = clCreateKernel(device.program, name.c_str(), &status);
  check(status, "clCreateKernel");
  for (cl_uint i = 0; i < args.size(); i++) {
    check(clSetKernelArg(kernel, i, args[i].size, args[i].value), "clSetKernelArg");
  }

  // A fixed group size lets the driver compile each kernel once.
  const std::size_t group = items % 64 == 0 ? 64 : 1;
  cl_event event;
  check(
      clEnqueueNDRangeKernel(device.queue, kernel, 1, nullptr, &items, &group, 0, nullptr, &event),
      "clEnqueueNDRangeKernel");
  check(clWaitForEvents(1, &event), "clWaitForEvents");
  const Dispatch dispatch{name, timestamp(event, CL_PROFILING_COMMAND_START),
                          timestamp(event, CL_PROFILING_COMMAND_END), group, items};
  clReleaseEvent(event);
  clReleaseKernel(kernel);
  trace(dispatch);
  return dispatch.end - dispatch.start;
}

std::vector<float> ramp(std::size_t size) {
  std::vector<float> values(size);
  std::iota(values.begin(), values.end(), 0.0F);
  return values;
}

}  // namespace example
