#include "fuzz/targets.h"

#include <zip.h>

#include <cstdlib>
#include <fstream>

#include "arch/network_config.h"
#include "audio/container.h"
#include "backend/evaluation/scores.h"
#include "backend/scoring/plda.h"
#include "base/csv.h"
#include "base/log.h"
#include "base/pipes.h"
#include "base/remote.h"
#include "convert/import/foreign_weights.h"
#include "convert/import/import.h"
#include "convert/import/importers.h"
#include "convert/transforms/fold.h"
#include "corpus/rttm.h"
#include "corpus/segments.h"
#include "corpus/shard_reader.h"
#include "corpus/trials.h"
#include "decide/gallery.h"
#include "diarize/output/transcript.h"
#include "recipe/recipe_config.h"
#include "recipe/shell_record.h"
#include "recipe/step_record.h"
#include "search/space.h"
#include "table/reader.h"
#include "table/shard_checksums.h"

namespace timbre {

namespace {

using namespace std::string_literals;
using Seeds = std::vector<std::string>;

std::string Saved(std::string_view bytes, const std::string& path = "input") {
  std::ofstream(path, std::ios::binary) << bytes;
  return path;
}

std::string Bytes(const std::string& path) { return Input::OpenFile(path).ReadRest(); }

// One input stands for several files, whose contents this separates.
constexpr std::string_view kNextFile = "\n--\n";

void SaveEach(std::string_view bytes, std::initializer_list<const char*> paths) {
  for (const char* path : paths) {
    const size_t size = std::min(bytes.find(kNextFile), bytes.size());
    Saved(bytes.substr(0, size), path);
    bytes.remove_prefix(std::min(size + kNextFile.size(), bytes.size()));
  }
}

// Gives the input to each parser of a kind. It is refused only if all refuse it.
template <class... Parsers>
void Each(Parsers... parsers) {
  const auto accepts = [](auto parser) {
    try {
      parser();
      return 1;
    } catch (const Error&) {
      return 0;
    }
  };
  if ((accepts(parsers) + ...) == 0) throw Error("refused");
}

template <class T>
void ReadArchive(const std::string& path) {
  for (TableReader<T> reader("ark:" + path); const auto item = reader.Next();) item->load();
}

void Tables(std::string_view bytes) {
  const std::string path = Saved(bytes);
  Each([&] { ReadArchive<Matrix>(path); }, [&] { ReadArchive<Vector>(path); }, [&] { ReadArchive<int32_t>(path); },
       [&] { ReadArchive<float>(path); }, [&] { ReadArchive<AudioSource>(path); }, [&] { ReadObject<Matrix>(path); },
       [&] { Plda::Read(path); },
       [&] {
         Saved(bytes, "archive.origin");
         Origin::ReadBeside(Saved("a [ 1 ]", "archive"));
       });
}

Seeds TableSeeds(const std::string& root) {
  const std::string range = "\0\0\0\0\0\0\x80?\2\0\0\0\1\0\0\0"s;
  return {"a [ 1 2\n 3 4 ]\nb [ 5 6 ]\n",
          "a 1\nb 2\n",
          "a \0BFM \4\1\0\0\0\4\1\0\0\0\0\0\x80?"s,
          "a \0BDV \4\1\0\0\0\0\0\0\0\0\0\xf0?"s,
          "a \0BCM "s + range + "\0\0\1\1\2\2\3\3xy"s,
          "a \0BCM2 "s + range + "wxyz",
          "a \0BCM3 "s + range + "xy",
          "a " + Bytes(root + "/tests/stored/v1/data/a.wav"),
          Bytes(root + "/tests/stored/decisions/x.ark.origin"),
          "<Plda> [ 0 0 ]\n [\n 1 0\n 0 1 ]\n [ 2 1 ]\n</Plda> "};
}

void Specifiers(std::string_view bytes) {
  const std::string text(bytes);
  Each([&] { Rspecifier::Parse(text); }, [&] { Wspecifier::Parse(text); },
       [&] { Codec<Matrix>::Finish(Matrix(8, 8), Location::Parse(text).range); },
       [&] { Codec<Vector>::Finish(Vector(8), Location::Parse(text).range); },
       [&] {
         if (!IsRemoteName(text)) throw Error("not remote");
         Resource::Of(text, "nnet.config").Resolve("../other");
       });
}

Seeds SpecifierSeeds(const std::string&) {
  return {"ark,s,cs:gunzip -c x |", "ark,scp,t:x.ark,x.scp", "x.ark:17[0:3,1:2]", "hf:owner/name@main/folder/file",
          "https://host/x#sha256=" + std::string(64, 'a')};
}

void Configs(std::string_view bytes) {
  const std::string path = Saved(bytes);
  Each([&] { NetworkConfig::Read(path)->BuildWithoutWeights().graph.Parameters(); },
       [&] {
         const search::Space space(ReadAssignments(path), {"trial"});
         space.At(search::SpacePoint(space.Dimensions().size()), {{"trial", "1"}});
       });
}

Seeds ConfigSeeds(const std::string& root) {
  Seeds seeds = {Bytes(root + "/tests/support/layers.config"), Bytes(root + "/egs/compress/conf/supernet.config"),
                 "a = {16|32}\nb = {8..64 step 8},{0.001..0.1 log} {trial}\n"};
  for (const char* name : {"xvector", "ecapa-c512", "resnet18", "campplus", "conformer", "eres2net-v2", "redimnet-b2",
                           "redimnet2-b0", "wavlm", "repvgg-a0"})
    seeds.push_back(NetworkConfig(name).Text());
  return seeds;
}

// The length before the header is put right, or few changes to the header would get past it.
void Models(std::string_view bytes) {
  const uint64_t header = std::min(bytes.find('\0'), bytes.size());
  std::string file(reinterpret_cast<const char*>(&header), sizeof header);
  file += bytes.substr(0, header);
  file += bytes.substr(std::min<size_t>(header + 1, bytes.size()));
  Each([&] { Model::Read(Saved(bytes)); }, [&] { FoldForInference(Model::Read(Saved(file)), {}); });
}

Seeds ModelSeeds(const std::string& root) {
  Seeds seeds;
  for (const char* name : {"v1/final.mdl", "v2/average.mdl", "extraction/int8.mdl", "backend/plda.mdl"}) {
    Input input = Input::OpenFile(root + "/tests/stored/" + name);
    const auto header = input.ReadValue<uint64_t>();
    seeds.push_back(input.ReadRest().insert(header, 1, '\0'));
  }
  return seeds;
}

// Kaldi's configs lie beside the network, and are empty.
void KaldiNetworks(std::string_view bytes) {
  for (const char* config : {"mfcc.conf", "vad.conf"}) Saved({}, config);
  LoadModel(Saved(bytes, "final.raw"));
}

Seeds KaldiNetworkSeeds(const std::string&) {
  const std::string nodes =
      "<Nnet3> \ninput-node name=input dim=13\ncomponent-node name=a component=a input=Append(Offset(input, -1), "
      "input)\n"
      "component-node name=p component=p input=a\noutput-node name=output input=Round(p, 1)\n\n<NumComponents> ";
  const auto network = [&](const std::string& matrix, const auto& number) {
    return nodes + number(2) + "<ComponentName> a <LinearComponent> <Params> " + matrix +
           "</LinearComponent> <ComponentName> p <StatisticsPoolingComponent> <InputPeriod> " + number(1) +
           "<RightContext> " + number(99) + "<NumLogCountFeatures> " + number(0) + "<OutputStddevs> " + number(1) +
           "<VarianceFloor> " + number(INT32_C(0x2f000000)) + "</StatisticsPoolingComponent> </Nnet3> ";
  };
  const auto binary = [](int32_t value) {
    return "\4" + std::string(reinterpret_cast<const char*>(&value), sizeof value);
  };
  const auto text = [](int32_t value) { return value > 99 ? "1e-10 " : Format("{} ", value); };
  return {"\0B"s + network("FM " + binary(1) + binary(26) + std::string(size_t{4} * 26, '\1'), binary),
          network("[ " + Join(std::vector<std::string>(26, "1"), " ") + " ]\n", text)};
}

// The zip file is made here, since its checksums would stop any change to the pickle.
std::string Zipped(std::string_view pickle) {
  static const std::string values(4096, '\0');
  zip_t* zip = zip_open("input.pt", ZIP_CREATE | ZIP_TRUNCATE, nullptr);
  for (const auto& [name, bytes] : {std::pair("a/data.pkl", pickle), {"a/data/0", values}}) {
    const zip_int64_t index = zip_file_add(zip, name, zip_source_buffer(zip, bytes.data(), bytes.size(), 0), 0);
    zip_set_file_compression(zip, index, ZIP_CM_STORE, 0);
  }
  zip_close(zip);
  return "input.pt";
}

// Values are read only for shapes that a network has asked for.
void ReadWeights(const std::string& path) {
  for (const auto& [name, tensor] : ForeignWeights::Read(path).tensors) {
    double count = 1;
    for (const int64_t size : tensor.shape) count *= static_cast<double>(size);
    if (count > 0 && count < 1e5) tensor.read();
  }
}

void Checkpoints(std::string_view bytes) {
  Each([&] { ReadWeights(Zipped(bytes)); }, [&] { ReadWeights(Saved(bytes)); },
       [&] {
         Saved(bytes, "config.yaml");
         LoadModel("avg_model.pt");
       });
}

Seeds CheckpointSeeds(const std::string& root) {
  Saved(Bytes(root + "/tests/stored/wespeaker/avg_model.pt"), "avg_model.pt");
  const std::string header = R"({"w":{"dtype":"F16","shape":[2,1],"data_offsets":[0,4]}})";
  return {Bytes(root + "/tests/stored/wespeaker/config.yaml"),
          static_cast<char>(header.size()) + std::string(7, '\0') + header + "abcd",
          "\x80\x02"
          "ccollections\nOrderedDict\nq\0)Rq\1(X\1\0\0\0wctorch._utils\n_rebuild_tensor_v2\n((X\7\0\0\0storage"
          "ctorch\nFloatStorage\nX\1\0\0\0"
          "0X\3\0\0\0cpuK\6tQK\0K\2K\3\x86K\3K\1\x86\x89h\0)RtRu."s};
}

void OnnxWeights(std::string_view bytes) {
#ifdef TIMBRE_LINKS_ONNX
  ForeignWeights weights;
  TimbreReadOnnxWeights(std::string(bytes), weights);
#else
  ReadWeights(Saved(bytes));
#endif
}

// The numbers of the fields are those of onnx.proto.
Seeds OnnxSeeds(const std::string&) {
  const auto number = [](int field, int value) {
    return std::string{static_cast<char>(field << 3), static_cast<char>(value)};
  };
  const auto text = [](int field, const std::string& value) {
    std::string bytes(1, static_cast<char>(field << 3 | 2));
    size_t size = value.size();
    for (; size > 127; size >>= 7) bytes += static_cast<char>(size | 128);
    return bytes + static_cast<char>(size) + value;
  };
  const auto tensor = [&](const std::string& name, std::initializer_list<int> shape) {
    std::string fields;
    size_t bytes = sizeof(float);
    for (const int size : shape) {
      fields += number(1, size);
      bytes *= size;
    }
    return text(5, fields + number(2, 1) + text(8, name) + text(9, std::string(bytes, '\1')));
  };
  const std::string lstm = text(1, "x") + text(1, "w") + text(1, "r") + text(1, "b") + text(4, "LSTM");
  const std::string linear = text(1, "y") + text(1, "m") + text(3, "/linear.0/MatMul") + text(4, "MatMul");
  return {number(1, 7) + text(2, "pytorch") +
          text(7, text(1, lstm) + text(1, linear) + tensor("w", {2, 4, 2}) + tensor("r", {2, 4, 1}) +
                      tensor("b", {2, 8}) + tensor("m", {2, 3}))};
}

// The configs of transformers, beside the few tensors that are read before the network is built.
void Encoders(std::string_view bytes) {
  SaveEach(bytes, {"config.json", "preprocessor_config.json"});
  ForeignWeights weights;
  const auto put = [&](const std::string& name, const std::vector<int64_t>& shape) {
    weights.tensors[name] = {shape, [shape] { return Vector(NumElements(shape)); }};
  };
  put("encoder.layers.0.final_layer_norm.weight", {8});
  put("encoder.layers.0.attention.rel_attn_embed.weight", {8, 2});
  put("encoder.pos_conv_embed.conv.weight_v", {8, 4, 4});
  put("encoder.pos_conv_embed.conv.weight_g", {1, 1, 4});
  if (bytes.find("XVector") != std::string_view::npos) put("tdnn.0.kernel.weight", {4, 24});
  const ForeignNetwork network = FromTransformers(Resource::Of(Saved({}, "model.safetensors")), weights).value();
  NetworkConfig::FromKeys(network.keys, network.toolkit)->BuildWithoutWeights().graph.Parameters();
}

Seeds EncoderSeeds(const std::string&) {
  const std::string sizes = R"("conv_dim": [4, 4], "conv_kernel": [10, 3], "conv_stride": [5, 2], "conv_bias": false,
      "hidden_size": 8, "num_hidden_layers": 1, "num_attention_heads": 2, "intermediate_size": 16, "hidden_act": "gelu",
      "do_stable_layer_norm": true, "num_conv_pos_embedding_groups": 2, "feat_extract_norm": "layer"})" +
                            std::string(kNextFile) + R"({"sampling_rate": 16000, "do_normalize": false})";
  return {R"({"model_type": "hubert", "feat_proj_layer_norm": true, )" + sizes,
          R"({"model_type": "wavlm", "architectures": ["WavLMForXVector"], "num_buckets": 8, "max_bucket_distance": 80,
              "tdnn_dim": [4], "tdnn_kernel": [3], "tdnn_dilation": [1], "xvector_output_dim": 4,
              "use_weighted_layer_sum": true, "transformers_version": "4.40.0", )" +
              sizes,
          R"({"model_type": "whisper", "num_mel_bins": 80, "d_model": 8, "encoder_layers": 1, "encoder_ffn_dim": 16,
              "encoder_attention_heads": 2, "max_source_positions": 1500, "activation_function": "gelu"})"};
}

// The "model_config" in a checkpoint of ReDimNet2.
void ReDimNet2Configs(std::string_view bytes) {
  ForeignWeights weights{.model_config = std::string(bytes)};
  for (const char* name : {"backbone.fin_wght1d.w", "backbone.head.weight"}) weights.tensors[name] = {};
  const std::optional<ForeignNetwork> network = FromReDimNet2(Resource::Of(Saved({})), weights);
  if (!network) throw Error("it has no config");
  NetworkConfig::FromKeys(network->keys, network->toolkit)->BuildWithoutWeights().graph.Parameters();
}

Seeds ReDimNet2Seeds(const std::string&) {
  return {R"({"F": 72, "C": 12, "embed_dim": 16, "out_channels": 32, "feat_type": "tf", "hop_length": 160,
      "block_2d_type": "basic_resnet", "pooling_func": "ASTP", "spec_params": {"do_preemph": true, "norm_signal": true},
      "stages_setup": [[[1, 1], 1, 1, [[3, 3]], 12], [[2, 2], 1, 1, [[3, 3]], 12]]})"};
}

// The JSON of a scoring chain or of a gallery. The files are made here, since their checksums would stop any change.
void Decisions(std::string_view bytes) {
  Each(
      [&] {
        static Model model = Model::Read("guarded.mdl");
        model.chain = bytes;
        StoredChain::Of(model);
      },
      [&] {
        Input input = Input::OpenFile("gallery");
        Safetensors file = Safetensors::Read(input);
        file.metadata["gallery"] = bytes;
        file.Write("changed.gallery");
        Gallery::Read(Input::OpenFile("changed.gallery"));
      });
}

Seeds DecisionSeeds(const std::string& root) {
  for (const char* name : {"guarded.mdl", "gallery"}) Saved(Bytes(root + "/tests/stored/decisions/" + name), name);
  Input gallery = Input::OpenFile("gallery");
  return {Model::Read("guarded.mdl").chain, Safetensors::Read(gallery).metadata.at("gallery")};
}

void Shards(std::string_view bytes) {
  SaveEach(bytes, {"egs/egs.info", "egs/shard-00000.scp", "egs/shard-00000.sums", "egs/shard-00000.blocks",
                   "egs/shard-00000.ark"});
  // Egs of version 1 have no checksums, so any change to their audio reaches the reader.
  if (fs::is_empty("egs/shard-00000.sums")) fs::remove("egs/shard-00000.sums");
  const DataDir data = DataDir::Read("egs", InputKind::kAuto);
  const ShardReader reader;
  for (const Utterance& utterance : data.utterances) {
    reader.Prefetch(data, utterance, 0.5, 100);
    if (const std::optional<AudioView> audio = reader.Open(data, utterance)) audio->read(0, audio->num_samples);
  }
}

Seeds ShardSeeds(const std::string& root) {
  const auto stored = [&](const char* name) { return Bytes(root + "/tests/stored/checksums/egs/" + name); };
  MakeDirectories("egs");
  Saved(stored("utt2spk"), "egs/utt2spk");
  const std::string archive = stored("shard-00000.ark");
  WriteBlockChecksums(Saved(archive, "egs/shard-00000.ark"));
  const auto join = [](const std::vector<std::string>& files) { return Join(files, kNextFile); };
  return {join({stored("egs.info"), stored("shard-00000.scp"), stored("shard-00000.sums"),
                Bytes("egs/shard-00000.blocks"), archive}),
          join({"version = 1\nnum-shards = 1\nfinished = true", stored("shard-00000.scp"), "", "", archive})};
}

void Lists(std::string_view bytes) {
  const std::string path = Saved(bytes);
  Each(
      [&] {
        const Script list(path);
        for (const ScriptLine& line : list.Lines()) Segment::Parse(line.value);
      },
      [&] { TrialList::Read(path); }, [&] { ReadScoresWithLabels(path); },
      [&] { ReadScores(path, TrialList::Read(Saved("a b target\n", "trials"))); },
      [&] {
        for (CsvReader rows(path); rows.Next();) CsvRow(rows.Fields());
      });
}

Seeds ListSeeds(const std::string&) {
  return {"u r 0.5 2 1\r\nv r 2 -1\n",
          "a b target\nc d nontarget\n",
          "1 a b\n0 c d\n",
          "a b 0.5\n",
          "0.5 target\n",
          "\xef\xbb\xbfpath;speaker\n\"a;\"\"b\";c\n"};
}

void Rttm(std::string_view bytes) {
  const std::string path = Saved(bytes);
  Each(
      [&] {
        Output output("/dev/null");
        for (const auto& [recording, turns] : ReadRttm(path)) WriteRttm(output, recording, turns);
      },
      [&] {
        Output output("/dev/null");
        for (const auto& [recording, spans] : ReadUem(path)) WriteSegments(output, recording, MergeSpans(spans));
      });
}

Seeds RttmSeeds(const std::string&) {
  return {";; note\nSPEAKER r 1 0.5 2 <NA> <NA> a <NA> <NA>\nSPKR-INFO r 1 <NA> <NA> <NA> unknown a <NA>\n",
          "r 1 0 10\nr 1 5 20\n"};
}

void Transcripts(std::string_view bytes) {
  AttachSpeakers(Saved("SPEAKER r 1 0 2 <NA> <NA> a <NA> <NA>\nSPEAKER r 1 1 3 <NA> <NA> b <NA> <NA>\n", "turns.rttm"),
                 "", Saved(bytes), "/dev/null");
}

Seeds TranscriptSeeds(const std::string&) {
  return {"1\r\n00:00:00,500 --> 00:00:01,000\r\nhello\r\n\r\n2\r\n00:00:02,000 --> 00:00:03,000\r\nthere\r\n",
          "WEBVTT\n\nNOTE a\n\nid\n00:01.000 --> 00:02.000 align:start\n<v x>hello\n",
          "r 1 0.5 0.2 hello 0.9\n",
          R"({"segments": [{"start": 0, "end": 1, "text": "a", "words": [{"word": "a", "start": 0.5, "end": 1}]}]})",
          R"({"transcription": [{"offsets": {"from": 0, "to": 900}, "text": "a"}]})",
          R"({"text": "a", "chunks": [{"timestamp": [1.5, null], "text": "a"}]})"};
}

// Walks the streams of a file, as the decoder does before a library sees them.
void Containers(std::string_view bytes) {
  for (std::string_view rest = bytes; !rest.empty();) {
    const SourceBytes source(
        {.name = "input", .size = std::ssize(rest), .bytes = std::make_shared<const std::string>(rest)});
    const int64_t size = ContainerStream::FirstIn(source).size;
    if (size <= 0 || HasNoAudioFrom(source, size)) return;
    rest.remove_prefix(std::min<size_t>(size, rest.size()));
  }
}

Seeds ContainerSeeds(const std::string& root) {
  const std::string wav = Bytes(root + "/tests/stored/v1/data/a.wav");
  const auto page = [](char flags, char number) {
    return "OggS\0"s + flags + std::string(8, '\0') + "\1\0\0\0"s + number + std::string(7, '\0') + "\1\10OpusHead";
  };
  return {wav, "ID3\3\0\0\0\0\0\4abcd"s + wav, page(2, 0) + page(0, 1) + page(4, 2),
          "FORM\0\0\0\x18"
          "AIFFSSND\0\0\0\x0c"s +
              std::string(12, '\0'),
          ".snd\0\0\0\x18\0\0\0\4\0\0\0\3\0\0\x1f\x40\0\0\0\1abcd"s};
}

void Steps(std::string_view bytes) {
  if (!recipe::StepRecord::Read(Saved(bytes))) throw Error("damaged");
}

Seeds StepSeeds(const std::string& root) { return {Bytes(root + "/tests/stored/step/copy.step")}; }

// The two files of a step's record in release 0.1, or else a recipe's config.
void Recipes(std::string_view bytes) {
  SaveEach(bytes, {"work/.state/steps/train.begun", "work/.state/steps/train.made"});
  const recipe::WorkDir work("work");
  recipe::ShellRecord::Read(work, "train");
  recipe::OutputsOfShellSteps(work);
  if (bytes.find(kNextFile) != std::string_view::npos) return;
  recipe::RecipeConfig config("work");
  config.AddKeys("training.keys");
  config.Read(Saved(bytes), Saved({}, "defaults.conf"));
}

Seeds RecipeSeeds(const std::string& root) {
  MakeDirectories("work/.state/steps");
  for (const char* keys : {"data.keys", "training.keys"}) Saved(Bytes(root + "/utils/" + keys), keys);
  return {Bytes(root + "/egs/voxceleb/conf/resnet34.conf"), "net.include = {work-dir}/nnet.config\negs = Audio\n",
          "input data/train/audio.sha256=783e903644d80190\negs=auto\ntrain.sh\n--seed=0" + std::string(kNextFile) +
              "exp/default/final.mdl\n"};
}

}  // namespace

void ConfineFuzzing() {
  ForbidPipes();
  setenv("HF_HUB_OFFLINE", "1", 1);
  SetVerbosity(-1);
}

const std::map<std::string, FuzzTarget>& FuzzTargets() {
  static const std::map<std::string, FuzzTarget> targets = {{"tables", {Tables, TableSeeds}},
                                                            {"specifiers", {Specifiers, SpecifierSeeds}},
                                                            {"configs", {Configs, ConfigSeeds}},
                                                            {"models", {Models, ModelSeeds}},
                                                            {"checkpoints", {Checkpoints, CheckpointSeeds}},
                                                            {"nnet3", {KaldiNetworks, KaldiNetworkSeeds}},
                                                            {"lists", {Lists, ListSeeds}},
                                                            {"rttm", {Rttm, RttmSeeds}},
                                                            {"transcripts", {Transcripts, TranscriptSeeds}},
                                                            {"containers", {Containers, ContainerSeeds}},
                                                            {"steps", {Steps, StepSeeds}},
                                                            {"recipes", {Recipes, RecipeSeeds}},
                                                            {"onnx", {OnnxWeights, OnnxSeeds}},
                                                            {"encoders", {Encoders, EncoderSeeds}},
                                                            {"redimnet2", {ReDimNet2Configs, ReDimNet2Seeds}},
                                                            {"decisions", {Decisions, DecisionSeeds}},
                                                            {"shards", {Shards, ShardSeeds}}};
  return targets;
}

bool Accepts(const FuzzTarget& target, std::string_view bytes) {
  try {
    target.parse(bytes);
    return true;
  } catch (const Error&) {
    return false;
  } catch (const fs::filesystem_error&) {
    return false;  // Such as for too long a name. A tool reports it as any other error.
  }
}

}  // namespace timbre
