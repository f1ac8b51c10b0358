#include "base/output.h"
#include "base/tool.h"
#include "recipe/settings.h"

constexpr std::string_view kUsage = R"(
Read the arguments of a recipe's run.sh, its config and what its work directory remembers, and print them as bash
variables. start_recipe, in utils/recipe.sh, calls this.

Usage: recipe-settings [options] <recipe-dir> -- [argument of run.sh]...
 e.g.: recipe-settings --keys=../../utils/training.keys --defaults=conf/resnet34.conf egs/voxceleb -- --stage 3
)";

int main(int argc, char** argv) {
  using namespace timbre;
  return RunTool(argc, argv, kUsage, [](CommandLine& line) {
    recipe::RecipeTraits traits;
    bool remember = false;
    traits.Register(line);
    line.Add("remember", &remember, "Print nothing, and make the work directory remember the arguments");
    const std::vector<std::string> arguments = line.Parse(1, std::numeric_limits<size_t>::max());
    const std::vector<std::string> words(arguments.begin() + 1, arguments.end());

    if (remember) return recipe::RememberSettings(traits, arguments[0], words);
    WriteWholeFile("-", recipe::DescribeSettings(traits, arguments[0], words));
  });
}
