#pragma once

#include <sys/types.h>
#include <unistd.h>

#include <optional>
#include <string>
#include <utility>

namespace timbre {

// Owns a file descriptor.
class Descriptor {
 public:
  explicit Descriptor(int number = -1) : number_(number) {}
  Descriptor(Descriptor&& other) noexcept : number_(std::exchange(other.number_, -1)) {}
  Descriptor& operator=(Descriptor&& other) noexcept {
    std::swap(number_, other.number_);
    return *this;
  }
  ~Descriptor() {
    if (number_ >= 0) close(number_);
  }

  int Get() const { return number_; }

 private:
  int number_;
};

// Opens `path` for writing, creating it, under a lock that dies with the process.
// Nothing comes back if another writer holds it.
std::optional<Descriptor> OpenLocked(const std::string& path, mode_t mode = 0666);

void MakeDirectories(const std::string& path);

// Throws unless `status`, from pclose, says that `command` succeeded.
void CheckCommandStatus(const std::string& command, int status);

}  // namespace timbre
