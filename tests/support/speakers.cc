#include "support/speakers.h"

#include <sstream>

#include "base/format.h"
#include "base/random.h"
#include "support/sandbox.h"
#include "table/writer.h"

namespace timbre {

void Population::Write(const std::string& dir) const {
  MakeDirectories(dir);
  TableWriter vectors(Format("ark:{}/x.ark", dir));
  std::string utt2spk;
  std::string spk2utt;
  Random fixed("skew");
  std::vector<double> skew(static_cast<size_t>(dim) * (dim + 1));
  for (double& value : skew) value = skewed ? 0.5 * fixed.Gaussian() / std::sqrt(dim) : 0;
  for (int speaker = first_speaker; speaker < first_speaker + speakers; ++speaker) {
    Random random("speaker", speaker);
    std::vector<double> voice(dim);
    for (double& value : voice) value = between * random.Gaussian();
    spk2utt += Format("s{}", speaker);
    for (int utterance = 0; utterance < utterances + speaker % (more_utterances + 1); ++utterance) {
      std::vector<double> plain = voice;
      for (double& value : plain) value += random.Gaussian();
      plain.push_back(3);
      Vector row(dim);
      for (int i = 0; i < dim; ++i) {
        double sum = plain[i];
        for (int j = 0; j <= dim; ++j) sum += skew[i * (dim + 1) + j] * plain[j];
        row[i] = static_cast<float>(scale * sum);
      }
      const std::string key = Format("s{}-{}", speaker, utterance);
      vectors.Write(key, row);
      utt2spk += Format("{} s{}\n", key, speaker);
      spk2utt += " " + key;
    }
    spk2utt += "\n";
  }
  vectors.Commit();
  Put(dir + "/utt2spk", utt2spk);
  Put(dir + "/spk2utt", spk2utt);
}

void WriteAllPairs(const std::string& utt2spk, const std::string& path) {
  Ok(Format(R"(awk '{{ for (i = 1; i < NR; i++) print key[i], $1, (speaker[i] == $2 "" ? "target" : "nontarget")
                       key[NR] = $1; speaker[NR] = $2 "" }}' {} >{})",
            utt2spk, path));
}

double NumberAfter(const std::string& text, const std::string& key) {
  const size_t place = text.find(key);
  EXPECT_NE(place, std::string::npos) << "no " << key << " in " << text;
  return place == std::string::npos ? NAN : std::stod(text.substr(place + key.size()));
}

double LargestScoreError(const std::string& scores, const std::string& other_scores) {
  std::istringstream first(Get(scores));
  std::istringstream second(Get(other_scores));
  double largest = -1;
  std::array<std::string, 4> keys;
  for (double a = 0, b = 0; first >> keys[0] >> keys[1] >> a;) {
    if (!(second >> keys[2] >> keys[3] >> b) || keys[0] != keys[2] || keys[1] != keys[3]) return INFINITY;
    largest = std::max(largest, std::abs(a - b) / std::max(std::abs(b), 1.0));
  }
  return largest < 0 || !first.eof() || second >> keys[0] ? INFINITY : largest;
}

}  // namespace timbre
