// Kaldi's lossy matrix formats: CM (a byte a value, between each column's quartiles), CM2 (16 bits) and CM3 (8 bits).
#pragma once

#include <string_view>

#include "base/input.h"
#include "base/output.h"
#include "table/matrix.h"

namespace timbre {

// The values are those of Kaldi's --compression-method.
enum class Compression { kAutomatic = 1, kQuartiles, kTwoByte, kInt16, kOneByte, kUint8, kZeroToOne };

// Reads what follows `token`, which is "CM", "CM2" or "CM3".
Matrix ReadCompressedMatrix(Input& input, std::string_view token);
// Writes the token and the data.
void WriteCompressedMatrix(Output& output, const Matrix& matrix, Compression method);

}  // namespace timbre
