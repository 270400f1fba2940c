// Writes OpenCL event times as rocprofv3's kernel-trace CSV, for `profile: { tool: self }`.
#pragma once

#include <cstdint>
#include <cstdlib>
#include <fstream>
#include <string>

namespace example {

struct Dispatch {
  std::string kernel;
  std::uint64_t start;
  std::uint64_t end;
  std::size_t group;
  std::size_t items;
};

inline void trace(const Dispatch& dispatch) {
  static const char* const folder = std::getenv("WAVEGATE_PROFILE_DIR");
  if (folder == nullptr) return;

  static std::ofstream file(std::string(folder) + "/example_kernel_trace.csv");
  static int dispatches = 0;
  if (dispatches++ == 0) {
    file << R"("Kind","Agent_Id","Queue_Id","Kernel_Id","Kernel_Name","Correlation_Id",)"
         << R"("Start_Timestamp","End_Timestamp",)"
         << R"("Workgroup_Size_X","Workgroup_Size_Y","Workgroup_Size_Z",)"
         << R"("Grid_Size_X","Grid_Size_Y","Grid_Size_Z")" << '\n';
  }
  file << R"("KERNEL_DISPATCH",0,1,0,")" << dispatch.kernel << "\"," << dispatches << ','
       << dispatch.start << ',' << dispatch.end << ',' << dispatch.group << ",1,1,"
       << dispatch.items << ",1,1" << std::endl;
}

}  // namespace example
