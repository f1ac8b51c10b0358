#include "backend/scoring/label_errors.h"
#include "base/tool.h"

constexpr std::string_view kUsage = R"(
List speakers who are likely one person, and utterances that are likely not their speaker's, with mean cosines:
  duplicate SPEAKER SPEAKER BETWEEN-THEM WITHIN-THEM
  mislabelled UTTERANCE SPEAKER COSINE LIKELIER-SPEAKER COSINE
  outlier UTTERANCE SPEAKER COSINE
A network that was trained on the wrong labels has partly learnt them, so another one's embeddings show more.

Usage: find-label-errors [options] <vector-rspecifier> <utt2spk> <list-out>
 e.g.: find-label-errors scp:train/xvector.scp data/train/utt2spk -
)";

int main(int argc, char** argv) {
  using namespace timbre;
  return RunTool(argc, argv, kUsage, [](CommandLine& line) {
    LabelErrorOptions options;
    options.Register(line);
    const auto [vectors_in, utt2spk, list_out] = line.Parse<3>();

    const Script speakers = ReadList(utt2spk);
    WriteWholeFile(list_out, FindLabelErrors(Embeddings::Read(vectors_in), speakers, options),
                   {"a list of label errors", "(mislabelled|outlier|duplicate) "});
  });
}
