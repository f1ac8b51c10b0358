#include "backend/scoring/plda_training.h"
#include "base/tool.h"

constexpr std::string_view kUsage = R"(
Copy a PLDA model, perhaps interpolating it with another, smoothing it, or changing its format.

Usage: copy-plda [options] <plda-in> <plda-out>
 e.g.: copy-plda --interpolate=in-domain.plda --weight=0.3 plda mixed.plda
)";

int main(int argc, char** argv) {
  using namespace timbre;
  return RunTool(argc, argv, kUsage, [](CommandLine& line) {
    bool binary = true;
    std::string other;
    double weight = 0.5;
    double smoothing = 0;
    line.Add("interpolate", &other, "Model whose mean and covariances to mix in");
    line.Add("weight", &weight, "Its share", {0, 1});
    line.Add("smoothing", &smoothing, "Share of the covariance between speakers to add to that within them", {0, 1});
    line.Add("binary", &binary, "Write in binary");
    const auto [plda_in, plda_out] = line.Parse<2>();
    if (other.empty() && line.WasSet("weight")) throw UsageError("--weight needs --interpolate");

    const Plda plda = Plda::Read(plda_in);
    SmoothPlda(other.empty() ? plda : InterpolatePlda(plda, Plda::Read(other), weight), smoothing)
        .Write(plda_out, binary);
  });
}
