#include "backend/scoring/classifier.h"
#include "base/tool.h"

constexpr std::string_view kUsage = R"(
Train a logistic regression from embeddings to a closed set of labels, such as languages. All labels weigh the same.

Usage: train-classifier [options] <vector-rspecifier> <utt2label> <classifier-out>
 e.g.: train-classifier scp:xvector.scp data/train/utt2lang classifier.json
)";

int main(int argc, char** argv) {
  using namespace timbre;
  return RunTool(argc, argv, kUsage, [](CommandLine& line) {
    double l2 = 0.01;
    JobOptions job;
    line.Add("l2", &l2, "Weight of the weights' squares in the loss", {1e-9});
    AddThreadsOption(line, &job.num_threads);
    job.Register(line);
    const auto [vectors_in, labels_in, classifier_out] = line.Parse<3>();

    const Script labels = ReadList(labels_in);
    Classifier::Train(Embeddings::Read(vectors_in, job), labels, l2, job.num_threads).Write(classifier_out);
  });
}
