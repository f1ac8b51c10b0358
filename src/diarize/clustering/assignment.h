#pragma once

#include <vector>

#include "table/matrix.h"

namespace timbre {

// Pairs rows one-to-one with columns for the highest total gain. Returns each row's column, or -1 if it has none.
std::vector<int64_t> BestAssignment(const BasicMatrix<double>& gains);

}  // namespace timbre
