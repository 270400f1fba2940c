// Speaks the part of ocltst's protocol that wavegate uses: -m, -l, -J, -t and -A.
// Like the original, it exits 0 when a test fails or the module does not load.
#include <dlfcn.h>
#include <unistd.h>

#include <algorithm>
#include <climits>
#include <cstdio>
#include <fstream>
#include <stdexcept>

#include "module.hpp"

namespace {

// Whether `line` (Name, Name[2], Name[1-2], Name[2-] or Name[-1]) covers a subtest.
bool covers(const std::string& line, const std::string& name, int subtest) {
  const std::size_t open = line.find('[');
  if (line.substr(0, open) != name) return false;
  if (open == std::string::npos) return true;
  const std::string range = line.substr(open + 1, line.find(']') - open - 1);
  const std::size_t dash = range.find('-');
  if (dash == std::string::npos) return subtest == std::stoi(range);
  const int first = dash == 0 ? 0 : std::stoi(range);
  const int last = dash + 1 == range.size() ? INT_MAX : std::stoi(range.substr(dash + 1));
  return first <= subtest && subtest <= last;
}

bool any_covers(const std::vector<std::string>& lines, const std::string& name, int subtest) {
  return std::any_of(lines.begin(), lines.end(),
                     [&](const std::string& line) { return covers(line, name, subtest); });
}

struct Options {
  std::string module;
  bool list = false;
  bool jenkins = false;
  std::vector<std::string> selected;
  std::vector<std::string> avoided;

  void announce(const char* what, const std::string& name) const {
    if (jenkins) std::printf("##jenkins[%s name='%s']\n", what, name.c_str());
    std::fflush(stdout);
  }
};

Options parse(int argc, char** argv) {
  Options options;
  for (int flag; (flag = getopt(argc, argv, "m:liJt:A:")) != -1;) {
    if (flag == 'm') options.module = optarg;
    if (flag == 'l') options.list = true;
    if (flag == 'J') options.jenkins = true;
    if (flag == 't') options.selected.emplace_back(optarg);
    if (flag == 'A') {
      std::ifstream file(optarg);
      for (std::string line; std::getline(file, line);) options.avoided.push_back(line);
    }
  }
  return options;
}

bool run_subtest(const Options& options, const std::string& id, const ModuleTest& test, int i) {
  bool passed = true;
  options.announce("testStarted", id);
  std::printf("%s[%3d] ", test.name.c_str(), i);
  try {
    const Measurement result = test.run(i);
    std::printf("%s PASSED: GPU[0] T[0] [%3d], %10.3f\n", result.description.c_str(), i,
                result.value);
  } catch (const std::exception& error) {
    std::printf(" FAILED: GPU[0] T[0] [%3d], %10.3f %s (chksum 0x00000001)\n", i, 0.0,
                error.what());
    options.announce("testFailed", id);
    passed = false;
  }
  options.announce("testFinished", id);
  return passed;
}

void run(const Options& options, const Module& module) {
  int ran = 0;
  int failed = 0;
  options.announce("testSuiteStarted", "ocltst " + module.name);
  for (const ModuleTest& test : module.tests) {
    bool started = false;
    bool passed = true;
    for (int i = 0; i < test.subtests; i++) {
      if (!options.selected.empty() && !any_covers(options.selected, test.name, i)) continue;
      const std::string id = module.name + "." + test.name + "." + std::to_string(i);
      if (any_covers(options.avoided, test.name, i)) {
        options.announce("testIgnored", id);
      } else {
        started = true;
        passed &= run_subtest(options, id, test, i);
      }
    }
    ran += started ? 1 : 0;
    failed += passed ? 0 : 1;
  }
  options.announce("testSuiteFinished", "ocltst " + module.name);
  std::printf("Total Passed Tests: %9d\nTotal Failed Tests: %9d\nTotal Run Tests: %12d\n",
              ran - failed, failed, ran);
}

}  // namespace

int main(int argc, char** argv) {
  const Options options = parse(argc, argv);
  void* library = dlopen(options.module.c_str(), RTLD_NOW);
  if (library == nullptr) {
    std::fprintf(stderr, "Could not load module: %s\nError : %s\n", options.module.c_str(),
                 dlerror());
    return 0;
  }
  const auto load = reinterpret_cast<decltype(&ocltst_module)>(dlsym(library, "ocltst_module"));
  const Module& module = *load();
  std::printf("The OpenCL Testing Module %s Version = 0\n", module.name.c_str());
  if (options.list) {
    std::printf("Module: %s (%zu tests)\n", options.module.c_str(), module.tests.size());
    for (const ModuleTest& test : module.tests) std::puts(test.name.c_str());
  } else {
    run(options, module);
  }
}
