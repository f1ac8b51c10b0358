#include "report/page.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "base/format.h"
#include "base/text.h"

namespace timbre {

namespace {

constexpr double kWidth = 440;
constexpr double kHeight = 320;
constexpr double kLeft = 58;
constexpr double kTop = 10;

constexpr std::string_view kStyle = R"(
body { font: 15px/1.45 system-ui, sans-serif; color: #222; background: #fff; max-width: 1100px; margin: 2em auto; padding: 0 1em; }
h1 { font-size: 1.5em; overflow-wrap: anywhere; }
h2 { font-size: 1.15em; margin-top: 1.8em; border-bottom: 1px solid #ddd; }
.table { overflow-x: auto; }
table { border-collapse: collapse; font-variant-numeric: tabular-nums; margin-bottom: 1em; }
th, td { padding: .25em 1.4em .25em 0; text-align: left; border-bottom: 1px solid #eee; white-space: nowrap; }
td audio { display: block; width: 220px; height: 2em; }
figure { display: inline-block; vertical-align: top; width: 520px; max-width: 100%; margin: 0 1em 1em 0; }
figcaption { font-weight: 600; overflow-wrap: anywhere; }
svg { font-size: 12px; }
figure > svg, section > svg { width: 100%; height: auto; }
.key { display: inline-block; margin-right: 1em; font-size: 13px; }
.key i { display: inline-block; width: .8em; height: .8em; margin-right: .3em; }
)";

double FractionOfAxis(const PlotAxis& axis, double value) {
  return (axis.warp(value) - axis.warp(axis.low)) / (axis.warp(axis.high) - axis.warp(axis.low));
}

PlotAxis WithAxisDefaults(PlotAxis axis) {
  if (!(axis.high > axis.low)) axis.high = axis.low + std::max(1.0, std::abs(axis.low));
  if (axis.ticks.empty() && !axis.label.empty()) axis.ticks = RoundTicks(axis.low, axis.high);
  return axis;
}

}  // namespace

std::string Escape(std::string_view text) {
  std::string html;
  for (const unsigned char byte : text) {
    const bool is_markup =
        byte < ' ' || std::string_view("<>&\"'").find(static_cast<char>(byte)) != std::string_view::npos;
    html += is_markup ? Format("&#{};", int{byte}) : std::string(1, static_cast<char>(byte));
  }
  return html;
}

std::string Colour(size_t number) {
  // Okabe and Ito's palette, which is safe for colour-blind readers, and then hues in steps of the golden angle.
  constexpr std::array kFirst = {"#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9"};
  return number < kFirst.size() ? kFirst[number] : Format("hsl({} 65% {}%)", number * 137 % 360, 28 + number % 3 * 16);
}

std::string TableOfHtml(const std::vector<std::string>& header, const std::vector<std::vector<std::string>>& cells) {
  std::string html = "<div class=table><table><tr>";
  for (const std::string& title : header) html += Format("<th>{}</th>", Escape(title));
  for (const std::vector<std::string>& row : cells) html += Format("</tr>\n<tr><td>{}</td>", Join(row, "</td><td>"));
  return html + "</tr>\n</table></div>\n";
}

std::string Table(const std::vector<std::string>& header, const std::vector<std::vector<std::string>>& rows) {
  std::vector<std::vector<std::string>> cells = rows;
  for (std::vector<std::string>& row : cells) std::ranges::transform(row, row.begin(), Escape);
  return TableOfHtml(header, cells);
}

std::string Paragraph(std::string_view text) { return Format("<p>{}</p>\n", Escape(text)); }

std::string Legend(const std::vector<std::string>& names) {
  std::string html;
  for (size_t i = 0; i < names.size(); ++i)
    html += Format("<span class=key><i style='background:{}'></i>{}</span>", Colour(i), Escape(names[i]));
  return "<div>" + html + "</div>";
}

std::string Section(std::string_view heading, const std::string& body) {
  return Format("<section><h2>{}</h2>\n{}</section>\n", Escape(heading), body);
}

std::string Page(std::string_view title, const std::string& body) {
  return Format(
      "<!doctype html>\n<html lang=en><head><meta charset=utf-8><meta name=viewport content='width=device-width'>\n"
      "<title>{0}</title><style>{1}</style></head>\n<body><h1>{0}</h1>\n{2}</body></html>\n",
      Escape(title), kStyle, body);
}

std::vector<double> RoundTicks(double low, double high) {
  double step = std::pow(10, std::floor(std::log10((high - low) / 8)));
  for (const double factor : {2.0, 2.5, 2.0}) step *= (high - low) / step > 8 ? factor : 1;
  std::vector<double> ticks;
  for (int i = 0; i < 10 && (std::ceil(low / step) + i) * step <= high; ++i)
    ticks.push_back((std::ceil(low / step) + i) * step + 0.0);
  return ticks;
}

Plot::Plot(PlotAxis x, PlotAxis y) : x_(WithAxisDefaults(std::move(x))), y_(WithAxisDefaults(std::move(y))) {}

Point Plot::ToCanvas(Point point) const {
  return {kWidth * std::clamp(FractionOfAxis(x_, point.x), -10.0, 10.0),
          kHeight * (1 - std::clamp(FractionOfAxis(y_, point.y), -10.0, 10.0))};
}

void Plot::Line(const std::vector<Point>& points, const std::string& colour, bool filled) {
  std::string path;
  Point last{-1e9, 0};
  for (const Point& point : points) {
    const Point here = ToCanvas(point);
    if (&point != &points.back() && std::hypot(here.x - last.x, here.y - last.y) < 1) continue;
    path += Format("{:.1f},{:.1f} ", here.x, here.y);
    last = here;
  }
  marks_ += Format("<polyline points='{}' stroke='{}' stroke-width='1.6' fill='{}' fill-opacity='.25'/>\n", path,
                   colour, filled ? colour : "none");
}

void Plot::Dot(Point point, const std::string& colour, std::string_view hint) {
  const auto [x, y] = ToCanvas(point);
  marks_ += Format("<circle cx='{:.1f}' cy='{:.1f}' r='3' fill='{}'><title>{}</title></circle>\n", x, y, colour,
                   Escape(hint));
}

std::string Plot::Figure(std::string_view caption, const std::string& legend) const {
  std::string axes;
  for (const double tick : x_.ticks) {
    axes += Format(
        "<path d='M{0:.1f} 0V{1}' stroke='#e6e6e6'/><text x='{0:.1f}' y='{2}' text-anchor='middle'>{3:.4g}</text>",
        kWidth * FractionOfAxis(x_, tick), kHeight, kHeight + 16, tick);
  }
  for (const double tick : y_.ticks) {
    axes += Format(
        "<path d='M0 {0:.1f}H{1}' stroke='#e6e6e6'/><text x='-5' y='{0:.1f}' dy='4' text-anchor='end'>{2:.4g}</text>",
        kHeight * (1 - FractionOfAxis(y_, tick)), kWidth, tick);
  }
  axes += Format("<text x='{}' y='{}' text-anchor='middle'>{}</text>", kWidth / 2, kHeight + 34, Escape(x_.label));
  axes += Format("<text transform='translate(-45 {}) rotate(-90)' text-anchor='middle'>{}</text>", kHeight / 2,
                 Escape(y_.label));
  return Format(
      "<figure><figcaption>{0}</figcaption><svg role=img aria-label='{0}' viewBox='{1} {2} 520 372'>{3}\n"
      "<rect width='{4}' height='{5}' fill='none' stroke='#888'/><svg width='{4}' "
      "height='{5}'>{6}</svg></svg>{7}</figure>\n",
      Escape(caption), -kLeft, -kTop, axes, kWidth, kHeight, marks_, legend);
}

}  // namespace timbre
