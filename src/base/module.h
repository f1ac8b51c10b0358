// Parts that load much and are seldom needed are libraries of their own, opened on first use.
#pragma once

#include <string>

namespace timbre {

// The path of `file` in the folder that holds this library.
std::string BesideLibrary(const std::string& file);

// Whether libraries that are loaded later see a module's symbols, as the plug-ins of LibTorch and Open MPI must.
enum class Symbols { kShared, kPrivate };

// The function `entry` of the library `file` beside this one. `what` names it in an error.
void* LoadModuleEntry(const std::string& file, const char* entry, const std::string& what,
                      Symbols symbols = Symbols::kShared);

}  // namespace timbre
