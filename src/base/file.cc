#include "base/file.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/wait.h>

#include <cerrno>
#include <cstdlib>

#include "base/error.h"
#include "base/random.h"
#include "base/text.h"

namespace timbre {

std::optional<Descriptor> OpenLocked(const std::string& path, mode_t mode) {
  while (true) {
    Descriptor file(open(path.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC | O_NOFOLLOW, mode));
    if (file.get() < 0)
      throw Error("{}: {}. Check that this directory exists and is writable",
                  Quote(fs::absolute(path).parent_path().string()), SystemErrorText());
    // Some cluster file systems have no locks; writing goes on there without one.
    if (flock(file.get(), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) return std::nullopt;
    // The previous lock holder may have renamed the file between open and flock.
    struct stat opened{};
    struct stat named{};
    if (fstat(file.get(), &opened) != 0) throw Error("{}", SystemErrorText());
    if (stat(path.c_str(), &named) == 0 && opened.st_ino == named.st_ino) return file;
  }
}

Descriptor OpenTemporaryFile() {
  const char* folder = std::getenv("TMPDIR");
  std::string path = Format("{}/timbre-XXXXXX", folder != nullptr && *folder != 0 ? folder : "/tmp");
  Descriptor file(mkostemp(path.data(), O_CLOEXEC));
  if (file.get() < 0 || unlink(path.c_str()) != 0)
    throw Error("cannot create {}: {}. Point TMPDIR at a disk with room", Quote(path), SystemErrorText());
  return file;
}

uint64_t FileVersion(const struct stat& file) {
  return Random(file.st_dev, file.st_ino, file.st_size, file.st_mtim.tv_sec, file.st_mtim.tv_nsec).Next();
}

uint64_t FileVersion(const std::string& path) {
  struct stat file{};
  return stat(path.c_str(), &file) == 0 ? FileVersion(file) : 0;
}

void MakeDirectories(const std::string& path) {
  std::error_code failure;
  std::filesystem::create_directories(path, failure);
  if (failure) throw Error("cannot create the directory {}: {}", Quote(path), failure.message());
}

void CheckCommandStatus(const std::string& command, int status) {
  if (status == 0) return;
  if (WIFSIGNALED(status)) throw Error("the command {} was killed by signal {}", Quote(command), WTERMSIG(status));
  throw Error("the command {} exited with status {}", Quote(command), WEXITSTATUS(status));
}

}  // namespace timbre
