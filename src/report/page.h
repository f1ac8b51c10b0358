// Builds self-contained HTML pages, with tables and SVG plots but no scripts.
#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "base/overwrite.h"

namespace timbre {

// Escapes text for use in an HTML element or a quoted attribute.
std::string Escape(std::string_view text);

// A CSS colour for a series. Nearby numbers get distinct colours.
std::string Colour(size_t number);

// These escape their text and return HTML.
std::string Table(const std::vector<std::string>& header, const std::vector<std::vector<std::string>>& rows);
std::string Paragraph(std::string_view text);
std::string Legend(const std::vector<std::string>& names);
// `body` and `cells` are HTML.
std::string TableOfHtml(const std::vector<std::string>& header, const std::vector<std::vector<std::string>>& cells);
std::string Section(std::string_view heading, const std::string& body);
std::string Page(std::string_view title, const std::string& body);

struct PlotAxis {
  std::string label;
  double low = 0;
  double high = 1;
  std::vector<double> ticks;  // If empty, RoundTicks chooses them.
  std::function<double(double)> warp = [](double value) { return value; };
};

struct Point {
  double x;
  double y;
};

// An SVG chart. What lies outside its axes is cut off. An axis with no label has no ticks.
class Plot {
 public:
  Plot(PlotAxis x, PlotAxis y);

  void Line(const std::vector<Point>& points, const std::string& colour, bool filled = false);
  void Dot(Point point, const std::string& colour, std::string_view hint);

  // Returns the plot as an HTML figure. `legend` is HTML.
  std::string Figure(std::string_view caption, const std::string& legend) const;

 private:
  Point ToCanvas(Point point) const;

  PlotAxis x_;
  PlotAxis y_;
  std::string marks_;
};

// Round numbers from `low` to `high`.
std::vector<double> RoundTicks(double low, double high);

inline FileKind PageFile() {
  return {"a report from Timbre", "<!doctype html>\n<html lang=en><head><meta charset=utf-8>"};
}

}  // namespace timbre
