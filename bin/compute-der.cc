#include "base/tool.h"
#include "report/page.h"
#include "report/timeline.h"

constexpr std::string_view kUsage = R"(
Print the diarization error rate and its parts, under the best mapping of speakers, and the Jaccard error rate.

Usage: compute-der [options] <ref-rttm> <hyp-rttm>
 e.g.: compute-der --collar=0.25 --ignore-overlaps=true --report=timeline.html ref.rttm found.rttm
)";

int main(int argc, char** argv) {
  using namespace timbre;
  return RunTool(argc, argv, kUsage, [](CommandLine& line) {
    DerOptions options;
    bool as_json = false;
    bool per_recording = false;
    std::string report_out;
    std::string title = "Diarization";
    options.Register(line);
    line.Add("json", &as_json, "Print one JSON object; its rates are in percent");
    line.Add("per-recording", &per_recording, "Also print each recording's figures and mapping");
    line.Add("report", &report_out, "HTML file for the figures and the timelines");
    line.Add("title", &title, "Of that page");
    const auto [reference, hypothesis] = line.Parse<2>();

    const auto scored = ScoredRecordings::Score(options, reference, hypothesis);
    if (!report_out.empty()) WriteWholeFile(report_out, MakeTimelineReport(title, options, scored), PageFile());
    WriteWholeFile("-", as_json ? scored.AsJson() : scored.AsText(per_recording));
  });
}
