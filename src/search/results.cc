#include "search/results.h"

#include "base/csv.h"
#include "report/page.h"

namespace timbre::search {

std::string ResultsTable(const std::vector<Dimension>& dimensions, const std::vector<ResultRow>& rows) {
  std::vector<std::string> fields = {"trial",     "status",     "rank",       "epochs",
                                     "valid_eer", "parameters", "operations", "latency_ms"};
  for (const Dimension& dimension : dimensions) fields.push_back(dimension.name);
  std::string text = CsvRow(fields);
  const auto known = [](auto number) { return number > 0 ? Format("{}", number) : ""; };
  for (const auto& [name, point, record, rank] : rows) {
    const TrialOutcome& outcome = record.rungs.back();
    fields = {name,
              outcome.eer ? "done" : "failed",
              known(rank),
              known(outcome.epochs),
              outcome.eer ? Format("{:.4f}", *outcome.eer) : "",
              known(record.costs.parameters),
              known(record.costs.operations),
              known(record.costs.latency_ms.value_or(0))};
    for (size_t i = 0; i < point.size(); ++i) fields.push_back(dimensions[i].values[point[i]]);
    text += CsvRow(fields);
  }
  return text;
}

std::vector<SpacePoint> ReadEarlierPoints(const std::string& dir_or_table, const std::vector<Dimension>& dimensions) {
  CsvReader rows(std::filesystem::is_directory(dir_or_table) ? dir_or_table + "/results.csv" : dir_or_table);
  const std::vector<std::string>& header = rows.ReadHeader();
  const auto is_column = [&](const Dimension& dimension) { return std::ranges::count(header, dimension.name) > 0; };
  if (!is_column({"rank"}) || std::ranges::none_of(dimensions, is_column))
    throw Error("{} is not the results.csv of a search over any key of this space", rows.Lines().Name());
  std::multimap<int, SpacePoint> by_rank;
  while (rows.Next()) {
    if (rows.Field("rank").empty()) continue;
    SpacePoint point;
    for (const auto& [name, values, is_range] : dimensions) {
      const auto found = std::ranges::find_if(
          values, [&](const auto& value) { return rows.Field(name) == value || rows.Field(name) == "'" + value; });
      point.push_back(found == values.end() ? -1 : static_cast<int>(found - values.begin()));
    }
    by_rank.emplace(WithContext(rows.Lines().Where(), [&] { return ParseNumber<int>(rows.Field("rank")); }), point);
  }
  std::vector<SpacePoint> points;
  for (const auto& [rank, point] : by_rank) points.push_back(point);
  return points;
}

std::string ParetoPage(const std::vector<Trial>& trials, const std::string& cost_label) {
  constexpr double kHeadroom = 1.05;
  Point highest{1e-9, 1e-9};
  for (const Trial* trial : Ranking(trials))
    highest = {std::max(highest.x, trial->score->cost), std::max(highest.y, trial->score->eer)};
  Plot plot({cost_label, 0, kHeadroom * highest.x}, {"validation EER (%)", 0, kHeadroom * highest.y});
  const std::vector<const Trial*> front = ParetoFront(trials);
  std::vector<Point> line;
  std::vector<std::vector<std::string>> rows;
  for (const Trial* trial : front) {
    line.push_back({trial->score->cost, trial->score->eer});
    rows.push_back({TrialName(*trial), Format("{:.4g}", line.back().x), Format("{:.2f}", line.back().y)});
  }
  plot.Line(line, Colour(0));
  for (const Trial* trial : Ranking(trials))
    plot.Dot({trial->score->cost, trial->score->eer}, Colour(std::ranges::count(front, trial) > 0 ? 0 : 1),
             TrialName(*trial));
  return Page("Pareto front", plot.Figure("Each trial at its best validation", Legend({"on the front", "other"})) +
                                  Table({"trial", cost_label, "validation EER (%)"}, rows));
}

}  // namespace timbre::search
