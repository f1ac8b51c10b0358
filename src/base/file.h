#pragma once

#include <sys/stat.h>
#include <unistd.h>

#include <boost/scope/unique_fd.hpp>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>

namespace timbre {

namespace fs = std::filesystem;

using Descriptor = boost::scope::unique_fd;

// Opens `path` for writing, creating it, under a lock that dies with the process.
// Nothing comes back if another writer holds it.
std::optional<Descriptor> OpenLocked(const std::string& path, mode_t mode = 0666);

// A file with no name under $TMPDIR, for reading and writing.
Descriptor OpenTemporaryFile();

// A hash that is the same under all of a file's names, and changes when the file is written or replaced.
uint64_t FileVersion(const struct stat& file);
// 0 if there is no such file.
uint64_t FileVersion(const std::string& path);

void MakeDirectories(const std::string& path);

// Throws unless `status`, from pclose, says that `command` succeeded.
void CheckCommandStatus(const std::string& command, int status);

}  // namespace timbre
