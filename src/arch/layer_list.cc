// A network that its config spells out: "layer = KIND [name=NAME] [input=NAME,...] [KEY=VALUE]...".
#include <map>

#include "arch/architecture.h"
#include "base/pattern.h"
#include "graph/graph_json.h"

namespace timbre {

namespace {

struct Layer {
  enum class Kind { kOperation, kPool, kPosition };

  std::string text;
  Kind kind = Kind::kOperation;
  Operation operation;
  Pooling pooling;
  std::string name;
  std::vector<std::string> inputs;
};

// Sets the layer's kind from `word`, and registers the keys that this kind takes.
void ChooseKind(std::string word, Layer& layer, Options& keys) {
  if (word == "pool" || word == "position") {
    layer.kind = word == "pool" ? Layer::Kind::kPool : Layer::Kind::kPosition;
    if (word == "pool") layer.pooling.Register(keys);
    return;
  }
  std::ranges::replace(word, '-', '_');
  const std::optional<Operation> operation = OperationNamed(word);
  if (!operation || word == op::Input::kName) {
    const std::vector<std::string> names = OperationNames();
    throw Error("{} is no kind of layer. Choose from {}, pool, position", Quote(word),
                Join({names.begin() + 1, names.end()}));
  }
  layer.operation = *operation;
  RegisterMembers(layer.operation, keys);
}

Layer ParseLayer(std::string_view text) {
  const std::vector<std::string_view> words = Split(text);
  if (words.empty()) throw Error("it needs a kind of layer, as in \"conv channels=512 kernel-time=5\"");
  Layer layer{.text = std::string(text)};
  Options keys;
  keys.Add("name", &layer.name, {});
  keys.AddList("input", &layer.inputs, {});
  ChooseKind(Lowercase(words[0]), layer, keys);
  for (size_t i = 1; i < words.size(); ++i) {
    const Assignment key = ParseAssignment(words[i], std::string(words[0]));
    if (keys.WasSet(key.name)) throw Error("{} is set twice", key.name);
    keys.Set(key);
  }
  if (layer.kind != Layer::Kind::kOperation && layer.inputs.size() > 1) throw Error("{} takes one input", words[0]);
  if (layer.kind == Layer::Kind::kPosition && layer.name.empty()) throw Error("position needs a name, as in name=far");
  if (MatchesPattern("classifier", layer.name)) throw Error("the name classifier is taken by training");
  return layer;
}

class LayerList : public Architecture {
 public:
  void Register(Options& options) override {
    const auto get = [this] {
      std::vector<std::string> lines;
      for (const Layer& layer : layers_) lines.push_back(layer.text);
      return Join(lines, "\n");
    };
    options.Add({kLayerKey, "KIND [name=NAME] [input=NAME,...] [KEY=VALUE]...",
                 [this](std::string_view text) { layers_.push_back(ParseLayer(text)); }, get});
  }

  void Build(const Builder& net, Value x) const override {
    if (layers_.empty())
      throw Error("arch = {} needs lines such as \"layer = conv channels=512 kernel-time=5\"", kLayerListName);
    std::map<std::string, Value> named = {{"features", x}};
    bool has_position = false;
    for (size_t i = 0; i < layers_.size(); ++i) {
      const Layer& layer = layers_[i];
      const std::string name = layer.name.empty() ? Format("layer{}", i + 1) : layer.name;
      WithContext(Format("layer {}, {}", i + 1, Quote(layer.text)), [&] {
        x = AddLayer(net, layer, name, layer.inputs.empty() ? std::vector{x} : Find(named, layer.inputs));
        if (!named.emplace(name, x).second) throw Error("the name {} is taken", Quote(name));
      });
      has_position |= layer.kind == Layer::Kind::kPosition;
    }
    if (has_position) return;
    if (net.HasTime(x))
      throw Error("the last layer must come after a pool, or be named by a position to keep its frames");
    WithContext("the last layer", [&] { net.Position("far", x); });
  }

 private:
  static std::vector<Value> Find(const std::map<std::string, Value>& named, const std::vector<std::string>& names) {
    std::vector<Value> values;
    for (const std::string& name : names) {
      if (!named.contains(name)) throw Error("no layer before it has the name {}", Quote(name));
      values.push_back(named.at(name));
    }
    return values;
  }

  static Value AddLayer(const Builder& net, const Layer& layer, const std::string& name,
                        const std::vector<Value>& inputs) {
    if (layer.kind == Layer::Kind::kPool) return layer.pooling.Apply(net.Scope(name), inputs[0]);
    return layer.kind == Layer::Kind::kPosition ? net.Position(name, inputs[0])
                                                : net.Layer(name, inputs, layer.operation);
  }

  std::vector<Layer> layers_;
};

}  // namespace

std::vector<Preset> LayerListPresets() { return {{kLayerListName, Make<LayerList>, ""}}; }

}  // namespace timbre
