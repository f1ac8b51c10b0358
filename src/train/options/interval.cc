#include "train/options/interval.h"

namespace timbre {

namespace {

Interval ParseInterval(std::string_view text) {
  constexpr Options::Bounds<int64_t> kCount{1, 1'000'000'000};
  const std::vector<std::string_view> parts = Split(text, ",");
  if (parts.empty()) throw Error("it needs a value such as 100steps, 5min or 2epochs");
  Interval interval;
  for (const std::string_view part : parts) {
    const size_t split = std::min(part.find_first_not_of("0123456789. +-"), part.size());
    const std::string unit = Lowercase(Trim(part.substr(split)));
    const std::string_view number = Trim(part.substr(0, split));
    if (unit == "step" || unit == "steps") {
      interval.steps = kCount.Parse(number);
    } else if (unit == "epoch" || unit == "epochs") {
      interval.epochs = kCount.Parse(number);
    } else if (unit == "min" || unit == "minute" || unit == "minutes") {
      interval.minutes = Options::Bounds<double>{0.001, 1e5}.Parse(number);
    } else {
      throw Error("it must be a number and a unit, such as 100steps, 5min or 2epochs, not {}", Quote(part));
    }
  }
  return interval;
}

std::string Describe(const Interval& interval) {
  std::vector<std::string> parts;
  if (interval.steps > 0) parts.push_back(Format("{}steps", interval.steps));
  if (interval.epochs > 0) parts.push_back(Format("{}epoch{}", interval.epochs, interval.epochs > 1 ? "s" : ""));
  if (interval.minutes > 0) parts.push_back(Format("{:g}min", interval.minutes));
  return Join(parts, ",");
}

}  // namespace

void AddInterval(Options& options, const std::string& name, Interval* interval, const std::string& help) {
  options.Add({name, help, [=](std::string_view text) { *interval = ParseInterval(text); },
               [=] { return Describe(*interval); }});
}

}  // namespace timbre
