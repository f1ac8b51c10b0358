#include "report/training_curves.h"

#include <algorithm>
#include <map>

#include "base/csv.h"
#include "base/text.h"
#include "report/page.h"

namespace timbre {

namespace {

using Curves = std::map<std::string, std::vector<Point>>;

Curves ReadCurves(const std::string& rxfilename) {
  CsvReader reader(rxfilename);
  const std::vector<std::string>& header = reader.ReadHeader();
  if (std::ranges::count(header, "epoch") == 0)
    throw Error("{} has no column \"epoch\". Give an experiment's log/train.csv", Quote(rxfilename));
  Curves curves;
  while (reader.Next()) {
    const std::vector<std::string>& fields = reader.Fields();
    WithContext(reader.Lines().Where(), [&] {
      if (reader.Field("epoch").empty()) throw Error("the row has no epoch");
      for (size_t i = 0; i < std::min(fields.size(), header.size()); ++i) {
        const double value = fields[i].empty() ? NAN : ParseAnyNumber<double>(fields[i]);
        if (std::isfinite(value)) curves[header[i]].push_back({ParseNumber<double>(reader.Field("epoch")), value});
      }
    });
  }
  return curves;
}

std::string Draw(const Curves& curves, const char* caption, const char* unit, std::vector<std::string> columns) {
  std::erase_if(columns, [&](const std::string& column) { return !curves.contains(column); });
  if (columns.empty()) return "";
  Point highest{0, 0};
  for (const std::string& column : columns) {
    for (const Point& point : curves.at(column)) highest = {std::max(highest.x, point.x), std::max(highest.y, point.y)};
  }
  Plot plot({"epoch", 0, highest.x}, {unit, 0, 1.05 * highest.y});
  for (size_t i = 0; i < columns.size(); ++i) {
    const std::vector<Point>& points = curves.at(columns[i]);
    plot.Line(points, Colour(i));
    plot.Dot(points.back(), Colour(i), Format("{:.4g}", points.back().y));
  }
  return plot.Figure(caption, columns.size() > 1 ? Legend({"training", "validation"}) : "");
}

}  // namespace

std::string DrawTrainingCurves(const std::string& rxfilename) {
  const Curves curves = ReadCurves(rxfilename);
  return Draw(curves, "Loss, which rises while the margin grows", "loss", {"loss", "valid_loss"}) +
         Draw(curves, "Accuracy", "share of chunks", {"accuracy", "valid_accuracy"}) +
         Draw(curves, "EER of the validation speakers", "EER (%)", {"valid_eer"}) +
         Draw(curves, "Learning rate", "rate", {"learning_rate"});
}

}  // namespace timbre
