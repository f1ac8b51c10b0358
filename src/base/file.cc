#include "base/file.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include <cerrno>
#include <filesystem>

#include "base/error.h"
#include "base/text.h"

namespace timbre {

std::optional<Descriptor> OpenLocked(const std::string& path, mode_t mode) {
  while (true) {
    Descriptor file(open(path.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC | O_NOFOLLOW, mode));
    if (file.Get() < 0) throw Error("{}. Check that its directory exists and is writable", SystemErrorText());
    // Some cluster file systems have no locks; writing goes on there without one.
    if (flock(file.Get(), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) return std::nullopt;
    // The last holder may have renamed the file between our open and our lock.
    struct stat opened{};
    struct stat named{};
    if (fstat(file.Get(), &opened) != 0) throw Error("{}", SystemErrorText());
    if (stat(path.c_str(), &named) == 0 && opened.st_ino == named.st_ino) return file;
  }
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
