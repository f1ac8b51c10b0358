// Cavg, the average detection cost of NIST's language recognition evaluations, for a closed set.
#pragma once

#include <string>

namespace timbre {

// The scores file has a "label utterance score" line for every label and every utterance of `utt2label`.
std::string DescribeCavg(const std::string& utt2label, const std::string& scores_rxfilename, double p_target,
                         bool as_json);

}  // namespace timbre
