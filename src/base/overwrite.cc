#include "base/overwrite.h"

#include <fcntl.h>
#include <sys/stat.h>

#include <boost/unordered/unordered_flat_set.hpp>
#include <mutex>
#include <regex>

#include "base/error.h"
#include "base/file.h"
#include "base/pipes.h"

namespace timbre {

namespace {

bool is_guarding = false;
std::mutex inputs_mutex;

boost::unordered_flat_set<uint64_t>& Inputs() {
  static boost::unordered_flat_set<uint64_t> versions;
  return versions;
}

bool IsInput(const struct stat& file) {
  const std::scoped_lock lock(inputs_mutex);
  return Inputs().contains(FileVersion(file));
}

bool IsOfKind(const std::string& path, const FileKind& kind) {
  const Descriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  std::string start(2048, '\0');
  start.resize(std::max<ssize_t>(read(file.get(), start.data(), start.size()), 0));
  return std::regex_search(start, std::regex(kind.start), std::regex_constants::match_continuous);
}

}  // namespace

void GuardAgainstOverwriting(bool on) {
  is_guarding = on;
  if (struct stat file{}; fstat(STDIN_FILENO, &file) == 0) RecordInput(FileVersion(file));
}

void RecordInput(uint64_t version) {
  if (!is_guarding) return;
  const std::scoped_lock lock(inputs_mutex);
  Inputs().insert(version);
}

void RequireReplaceable(const std::string& path, const FileKind& kind) {
  struct stat file{};
  const bool in_library = LibraryCall::IsActive();
  if (!(is_guarding || in_library) || kind.start.empty() || stat(path.c_str(), &file) != 0 || file.st_size == 0) return;
  const char* const advice =
      in_library ? "Check the name. To replace it all the same, delete it first"
                 : "Check the arguments: this one names an output. To replace it all the same, add --overwrite=true";
  if (IsInput(file)) throw Error("it is also an input. {}", advice);
  if (!IsOfKind(path, kind)) throw Error("it exists, and is not {}. {}", kind.name, advice);
}

}  // namespace timbre
