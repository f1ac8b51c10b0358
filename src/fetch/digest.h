// Cryptographic hashes of downloaded files, in lower-case hexadecimal.
#pragma once

#include <string>

#include "base/input.h"

namespace timbre {

std::string Sha256(Input input);
// The SHA-1 that git gives a blob with these bytes.
std::string GitBlobId(Input file);

}  // namespace timbre
