"""lit and Boost.Test beside their usual runners."""

import os
import subprocess
from pathlib import Path

import inputs
from measure import Contender, faster, race, wavegate, within

TOOLS = Path(os.environ.get("WAVEGATE_TOOLS", Path.home() / ".cache" / "wavegate-tools"))

LIT_CONFIG = """
import lit.formats
config.name = "bench"
config.suffixes = [".test"]
config.test_format = lit.formats.ShTest()
"""

BOOST_HEAD = """
#define BOOST_TEST_MODULE bench
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <boost/test/unit_test.hpp>

static void run_a_kernel() {
  static const auto [queue, kernel] = [] {
    cl_platform_id platform;
    cl_device_id device;
    clGetPlatformIDs(1, &platform, nullptr);
    clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, nullptr);
    cl_context context = clCreateContext(nullptr, 1, &device, nullptr, nullptr, nullptr);
    const char* source = "kernel void k() {}";
    cl_program program = clCreateProgramWithSource(context, 1, &source, nullptr, nullptr);
    clBuildProgram(program, 1, &device, "", nullptr, nullptr);
    return std::pair(clCreateCommandQueue(context, device, 0, nullptr),
                     clCreateKernel(program, "k", nullptr));
  }();
  const size_t size = 1;
  BOOST_TEST(clEnqueueNDRangeKernel(queue, kernel, 1, nullptr, &size, nullptr, 0, nullptr,
                                    nullptr) == CL_SUCCESS);
  BOOST_TEST(clFinish(queue) == CL_SUCCESS);
}

BOOST_AUTO_TEST_SUITE(kernels)
"""


def lit(folder: Path) -> None:
    program = str(TOOLS / "python-suites" / "bin" / "lit")
    inputs.config(folder, {"kind": "lit", "binaries": "t", "lit": program})
    (folder / "t").mkdir()
    (folder / "t" / "lit.cfg").write_text(LIT_CONFIG)
    for number in range(500):
        (folder / "t" / f"{number}.test").write_text("RUN: echo ok | grep ok\n")
    ours, own = race(folder, wavegate("run", "-j2"), Contender([program, "-j2", "t"]), rounds=7)
    within("500 short lit tests on two workers", ours, own, "lit", 1.2)


def boost(folder: Path) -> None:
    names = [f"case_{number}" for number in range(200)]
    cases = "".join(f"BOOST_AUTO_TEST_CASE({name}) {{ run_a_kernel(); }}\n" for name in names)
    (folder / "cases.cpp").write_text(BOOST_HEAD + cases + "BOOST_AUTO_TEST_SUITE_END()\n")
    libraries = ["-DBOOST_TEST_DYN_LINK", "-lboost_unit_test_framework", "-lOpenCL"]
    build = ["g++", "-std=c++20", "cases.cpp", "-o", "cases", *libraries]
    subprocess.run(build, cwd=folder, check=True)
    entries = (f"add_test({name} ./cases --run_test=kernels/{name})\n" for name in names)
    (folder / "CTestTestfile.cmake").write_text("".join(entries))
    inputs.config(folder, {"kind": "ctest", "binaries": ".", "cases": True})
    ours, ctest = race(folder, wavegate("run"), Contender(["ctest"]), rounds=3)
    faster("200 Boost.Test cases on PoCL", ours, ctest, "CTest", 30)
