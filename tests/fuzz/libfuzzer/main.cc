// libFuzzer's entry. TIMBRE_FUZZ_TARGET names the target, whose seeds go to corpus/ in the current directory.
#include <cstdint>
#include <cstdlib>

#include "base/file.h"
#include "base/format.h"
#include "base/output.h"
#include "fuzz/targets.h"

namespace {

const timbre::FuzzTarget& Target() {
  static const timbre::FuzzTarget& target = timbre::FuzzTargets().at(std::getenv("TIMBRE_FUZZ_TARGET"));
  return target;
}

}  // namespace

extern "C" int LLVMFuzzerInitialize(int*, char***) {
  timbre::ConfineFuzzing();
  timbre::MakeDirectories("corpus");
  int number = 0;
  for (const std::string& seed : Target().seeds(std::getenv("TIMBRE_ROOT")))
    timbre::WriteWholeFile(timbre::Format("corpus/seed-{}", ++number), seed);
  return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* bytes, size_t size) {
  timbre::Accepts(Target(), {reinterpret_cast<const char*>(bytes), size});
  return 0;
}
