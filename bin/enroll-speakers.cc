#include "base/tool.h"
#include "convert/import/import.h"
#include "decide/gallery_jobs.h"

constexpr std::string_view kUsage = R"(
Add speakers to a gallery, making it if there is none. The speech is a data directory, one recording, or a table of audio,
features or embeddings.

Usage: enroll-speakers [options] <model> <speech> <gallery>
       enroll-speakers --list <gallery>
       enroll-speakers --remove=NAME <gallery>
 e.g.: enroll-speakers deploy.mdl data/staff staff.gallery
       enroll-speakers --speaker=host deploy.mdl intro.wav staff.gallery
)";

int main(int argc, char** argv) {
  using namespace timbre;
  return RunTool(argc, argv, kUsage, [](CommandLine& line) {
    EnrolmentOptions options;
    bool list = false;
    std::vector<std::string> removed;
    line.Add("list", &list, "Print each speaker's name, utterances and seconds");
    line.AddRepeated("remove", &removed, "Speaker to take out; may be repeated");
    options.Register(line);
    const std::vector<std::string> arguments = line.Parse(1, 3);
    const size_t count = list || !removed.empty() ? 1 : 3;
    line.RequireCount(arguments, count, count);

    if (!removed.empty()) RemoveSpeakers(removed, arguments[0]);
    if (list) WriteWholeFile("-", ListSpeakers(arguments[0]));
    if (count == 3) Enroll(LoadNetwork(arguments[0]), options, arguments[1], arguments[2]);
  });
}
