// File system helpers: locked and temporary files, change detection, and the exit status of commands.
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

// Opens or creates `path` for writing, with an exclusive lock that is released when the process ends. Returns nullopt
// if another writer holds the lock.
std::optional<Descriptor> OpenLocked(const std::string& path, mode_t mode = 0666);

// Opens an unlinked file under $TMPDIR for reading and writing.
Descriptor OpenTemporaryFile();

// A hash of a file's inode, size and time. Links to the file share it, and it changes when the file is rewritten.
uint64_t FileVersion(const struct stat& file);
// Returns 0 if there is no such file.
uint64_t FileVersion(const std::string& path);

void MakeDirectories(const std::string& path);

// Throws unless `status`, from pclose, says that `command` succeeded.
void CheckCommandStatus(const std::string& command, int status);

}  // namespace timbre
