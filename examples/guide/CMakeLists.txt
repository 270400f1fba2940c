# The project that docs/guide.md works on. It knows nothing of wavegate.
cmake_minimum_required(VERSION 3.22)
project(vectors CXX)
set(CMAKE_CXX_STANDARD 17)

find_package(OpenCL REQUIRED)
find_package(GTest REQUIRED)

add_executable(vectors_test vectors_test.cpp ../common/opencl.cpp)
target_include_directories(vectors_test PRIVATE ../common)
target_link_libraries(vectors_test PRIVATE OpenCL::OpenCL GTest::gtest_main)

enable_testing()
include(GoogleTest)
gtest_discover_tests(vectors_test TEST_FILTER "Saxpy.*" PROPERTIES LABELS quick)
gtest_discover_tests(vectors_test TEST_FILTER "Relax.*")
