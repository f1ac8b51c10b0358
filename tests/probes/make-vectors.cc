// Writes random speakers' embeddings, 25 each on average, for the back end's benchmark.
// Usage: make-vectors <speakers> <dim> <dir> [<first-speaker>]
#include <string>

#include "support/speakers.h"

int main(int argc, char** argv) {
  if (argc < 4) return 2;
  const timbre::Population population{.speakers = std::stoi(argv[1]),
                                      .utterances = 1,
                                      .more_utterances = 48,
                                      .dim = std::stoi(argv[2]),
                                      .skewed = false,
                                      .first_speaker = argc > 4 ? std::stoi(argv[4]) : 0};
  population.Write(argv[3]);
}
