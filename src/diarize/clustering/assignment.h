#pragma once

#include <vector>

#include "table/matrix.h"

namespace timbre {

// The column of each row in the one-to-one pairing with the highest total gain; -1 for a row that is left over.
std::vector<int64_t> BestAssignment(const BasicMatrix<double>& gains);

}  // namespace timbre
