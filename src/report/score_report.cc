#include "report/score_report.h"

#include <algorithm>
#include <boost/math/special_functions/erf.hpp>
#include <filesystem>
#include <set>

#include "backend/evaluation/scores.h"
#include "report/audio_links.h"
#include "report/embedding_map.h"
#include "report/page.h"
#include "report/training_curves.h"

namespace timbre {

namespace {

// An axis of error rates in percent, on the probit scale, where Gaussian scores give a straight DET curve.
PlotAxis ProbitAxis(const char* label, double lowest) {
  PlotAxis axis{label, lowest, 60, {0.01, 0.1, 0.5, 1, 2, 5, 10, 20, 40}, [](double percent) {
                  return boost::math::erf_inv(std::clamp(percent / 50 - 1, -1 + 1e-12, 1 - 1e-12));
                }};
  std::erase_if(axis.ticks, [&](double tick) { return tick < lowest; });
  return axis;
}

// The corner points of the DET curve. `scores` must be sorted.
std::vector<Point> DetCurve(const std::vector<LabelledScore>& scores, const Metrics& metrics) {
  std::vector<Point> curve = {{100, 0}};
  Point rates = curve[0];
  for (size_t i = 0; i < scores.size(); ++i) {
    scores[i].is_target ? rates.y += 100.0 / metrics.num_targets : rates.x -= 100.0 / metrics.num_nontargets;
    if (i + 1 < scores.size() && scores[i + 1].score == scores[i].score) continue;
    if (curve.size() > 1 && rates.y == curve.rbegin()[1].y) curve.pop_back();
    curve.push_back(rates);
  }
  return curve;
}

std::string DrawHistograms(const std::string& name, const std::vector<LabelledScore>& scores, const Metrics& metrics,
                           std::optional<double> threshold) {
  const int bins = std::clamp(static_cast<int>(std::sqrt(metrics.num_targets)), 10, 80);
  const double low = scores.front().score;
  const double width = std::max(scores.back().score - low, 1e-6) / bins;
  std::array<std::vector<double>, 2> shares = {std::vector<double>(bins), std::vector<double>(bins)};
  for (const LabelledScore& trial : scores) {
    shares[trial.is_target ? 0 : 1][std::min(static_cast<int>((trial.score - low) / width), bins - 1)] +=
        100.0 / (trial.is_target ? metrics.num_targets : metrics.num_nontargets);
  }
  const double top = 1.05 * std::max(std::ranges::max(shares[0]), std::ranges::max(shares[1]));
  Plot plot({"score", low, low + bins * width}, {"share of its kind (%)", 0, top});
  for (size_t kind = 0; kind < shares.size(); ++kind) {
    std::vector<Point> outline = {{low, 0}};
    for (int bin = 0; bin < bins; ++bin)
      outline.insert(outline.end(),
                     {{low + bin * width, shares[kind][bin]}, {low + (bin + 1) * width, shares[kind][bin]}});
    outline.push_back({low + bins * width, 0});
    plot.Line(outline, Colour(kind), true);
  }
  std::vector<std::string> legend = {"targets", "non-targets"};
  if (threshold) {
    plot.Line({{*threshold, 0}, {*threshold, top}}, Colour(legend.size()));
    legend.push_back(Format("threshold {:.4g}", *threshold));
  }
  return plot.Figure(name, Legend(legend));
}

// A table of the worst errors. No utterance appears twice, since one bad recording would fill the table.
std::string ListWorst(const TrialList& list, const std::vector<LabelledScore>& scores, bool of_targets,
                      const UtterancePlayers& players) {
  constexpr size_t kShown = 12;
  std::vector<size_t> order;
  for (size_t i = 0; i < scores.size(); ++i) {
    if (scores[i].is_target == of_targets) order.push_back(i);
  }
  std::ranges::stable_sort(order, {}, [&](size_t i) { return of_targets ? scores[i].score : -scores[i].score; });
  std::set<std::string_view> seen;
  std::vector<std::vector<std::string>> rows;
  for (const size_t i : order) {
    const std::string& enroll = list.enroll_keys.Keys()[list.trials[i].enroll];
    const std::string& test = list.test_keys.Keys()[list.trials[i].test];
    if (seen.contains(enroll) || seen.contains(test)) continue;
    seen.insert({enroll, test});
    rows.push_back(
        {Escape(enroll) + players.Of(enroll), Escape(test) + players.Of(test), Format("{:.4f}", scores[i].score)});
    if (rows.size() == kShown) break;
  }
  return Format("<figure><figcaption>{}</figcaption>{}</figure>",
                of_targets ? "One speaker, with the lowest scores" : "Different speakers, with the highest scores",
                TableOfHtml({"Enrolment", "Test", "Score"}, rows));
}

std::string ParagraphsIn(const std::string& rxfilename) {
  std::string html;
  if (rxfilename.empty()) return html;
  for (LineReader lines(rxfilename); lines.Next();) html += Paragraph(lines.Line());
  return html;
}

}  // namespace

void ReportOptions::Register(Options& options) {
  options.Add("title", &title, "Of the page");
  options.AddRepeated("name", &names, "What to call a score file, once for each; by default the file's name");
  options.Add("summary", &summary, "Text file whose lines are added to the summary at the top");
  options.Add("notes", &notes, "Text file whose lines stand at the end");
  options.Add("wav-scp", &wav_scp, "The trials' audio, so that the worst errors can be listened to");
  options.Add("segments", &segments, "Its segments, if the trials name those");
  options.Add("train-log", &train_log, "An experiment's log/train.csv, for training curves");
  options.Add("vectors", &vectors, "Rspecifier of embeddings, for a map of them");
  options.Add("utt2spk", &utt2spk, "Their speakers");
  options.Add("threshold", &threshold, "Of the last scores, which are then taken for log-likelihood ratios");
  costs.Register(options);
}

std::string MakeScoreReport(const ReportOptions& options, const std::string& trials_rxfilename,
                            const std::vector<std::string>& score_rxfilenames, const std::string& page) {
  if (!options.names.empty() && options.names.size() != score_rxfilenames.size())
    throw UsageError("give --name once for each of the {} score files, or not at all", score_rxfilenames.size());
  if (options.vectors.empty() != options.utt2spk.empty()) throw UsageError("--vectors and --utt2spk need each other");
  const TrialList list = TrialList::Read(trials_rxfilename);
  Plot det(ProbitAxis("false accepts (%)", 0.01), ProbitAxis("misses (%)", 0.1));
  std::vector<std::string> names;
  std::vector<std::vector<std::string>> rows;
  const UtterancePlayers players(page, options.wav_scp, options.segments);
  double lowest_eer = INFINITY;
  std::string best;
  std::string at_threshold;
  std::string histograms;
  std::string worst;
  for (const std::string& file : score_rxfilenames) {
    const bool is_last = &file == &score_rxfilenames.back();
    std::vector<LabelledScore> scores = ReadLabelledScores(file, list);
    if (is_last) worst = ListWorst(list, scores, true, players) + ListWorst(list, scores, false, players);
    SortScores(scores);
    const Metrics metrics = MetricsOfSorted(scores, options.costs);
    det.Line(DetCurve(scores, metrics), Colour(names.size()));
    det.Dot({metrics.eer_percent, metrics.eer_percent}, Colour(names.size()),
            Format("EER {:.3f}%", metrics.eer_percent));
    names.push_back(options.names.empty() ? std::filesystem::path(file).filename().string()
                                          : options.names[names.size()]);
    rows.push_back({names.back(), Format("{:.3f}%", metrics.eer_percent), Format("{:.4f}", metrics.min_dcf),
                    Format("{:.4f}", metrics.min_cllr)});
    histograms += DrawHistograms(names.back(), scores, metrics, is_last ? options.threshold : std::nullopt);
    if (metrics.eer_percent < lowest_eer) {
      lowest_eer = metrics.eer_percent;
      best =
          Paragraph(Format("The lowest equal error rate (EER) is {:.2f}%, by {}. It is measured on {} pairs of one "
                           "speaker and {} pairs of different speakers.",
                           lowest_eer, names.back(), metrics.num_targets, metrics.num_nontargets));
    }
    if (!is_last || !options.threshold) continue;
    const OperatingPoint point = PointAtThreshold(scores, *options.threshold);
    at_threshold = Paragraph(
        Format("At its threshold of {:.4g}, {} lets in {:.2f}% of impostors and turns away {:.2f}% of true speakers. "
               "Cllr is {:.4f}.",
               point.threshold, names.back(), 100 * point.false_accept_rate, 100 * point.miss_rate, metrics.cllr));
  }

  std::string body = Section("Summary", best + at_threshold + ParagraphsIn(options.summary));
  body += Section("Error rates",
                  Table({"Scores", "EER", Format("minDCF (p-target {})", options.costs.p_target), "minCllr"}, rows));
  body += Section("DET curves", det.Figure("Lower and further left is better; a dot is the EER", Legend(names)));
  body += Section("Score histograms", histograms);
  if (!options.train_log.empty()) body += Section("Training curves", DrawTrainingCurves(options.train_log));
  if (!options.vectors.empty()) {
    const Embeddings table = Embeddings::Read(options.vectors);
    body +=
        Section("Embedding map", DrawEmbeddingMap(table, Groups::FromUtt2Spk(ReadList(options.utt2spk), table.keys)));
  }
  body += Section("Worst errors of " + names.back(), worst);
  if (const std::string notes = ParagraphsIn(options.notes); !notes.empty()) body += Section("Notes", notes);
  return Page(options.title, body);
}

}  // namespace timbre
