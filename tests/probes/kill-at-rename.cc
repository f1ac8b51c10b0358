// Under LD_PRELOAD, kills a process just before its rename number $KILL_AT_RENAME.
#include <fcntl.h>

#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <string>

extern "C" int rename(const char* from, const char* to) noexcept {  // NOLINT(readability-identifier-naming)
  static int count = 0;
  const char* fatal = std::getenv("KILL_AT_RENAME");
  if (fatal != nullptr && std::to_string(++count) == fatal) std::raise(SIGKILL);
  return renameat(AT_FDCWD, from, AT_FDCWD, to);
}
