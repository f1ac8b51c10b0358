// On a small checkpoint that WeSpeaker wrote. tests/pytorch/import_test.py has every family and toolkit.
#include "convert/import/import.h"

#include "base/log.h"
#include "base/random.h"
#include "convert/import/pickle.h"
#include "support/samples.h"
#include "support/sandbox.h"

namespace timbre {
namespace {

using testing::AllOf;

class Importing : public Sandbox {
 protected:
  void SetUp() override { Ok(R"(cp -r "$ROOT"/tests/stored/v1/data .; cp -r "$ROOT"/tests/stored/wespeaker peer)"); }

  static std::string RefusalAfter(const std::string& change) {
    std::string log =
        Fails("rm -rf copy; cp -r peer copy; cd copy; " + change + "; ulimit -v 500000 -t 5; nnet-import . x.mdl");
    EXPECT_FALSE(Exists("copy/x.mdl"));
    return log;
  }
};

TEST_F(Importing, GivesThePeersEmbeddingsWithOrWithoutAStepOfItsOwn) {
  Ok("nnet-import peer x.mdl; for m in x.mdl peer; do nnet-extract-xvector --precision=fp32 $m scp:data/wav.scp "
     "ark:$m.ark; done");
  EXPECT_GT(LowestCosine("ark:x.mdl.ark", "ark:peer/embeddings.txt"), 0.999999);
  EXPECT_EQ(Get("x.mdl.ark"), Get("peer.ark"));
  Ok("mkdir peer/models; mv peer/avg_model.pt peer/models/model_9.pt; cd peer/models; nnet-import model_9.pt - | cmp - "
     "../../x.mdl");
}

TEST_F(Importing, AModelFineTunesAndExports) {
  EXPECT_THAT(Ok("nnet-train --batch-size=2 --chunk-frames=20 --num-epochs=1 peer data exp 2>&1"),
              HasSubstr("starting by transfer"));
  Ok("nnet-export-onnx exp x.onnx");
  EXPECT_THAT(Get("x.onnx"), AllOf(HasSubstr("feats"), HasSubstr("embs"), HasSubstr("sample_rate")));
}

TEST_F(Importing, VerifySpeakerPrintsTheCosineOfThePeersEmbeddings) {
  const auto theirs = ReadVectors("ark:peer/embeddings.txt");
  EXPECT_NEAR(std::stod(Ok("verify-speaker --precision=fp32 --detect-speech=false peer data/a.wav - <data/b.wav")),
              Cosine(theirs.at("a"), theirs.at("b")), 1e-4);
  WriteWav("silence.wav", Tone(440, 1, 16000, 0));
  EXPECT_THAT(Fails("verify-speaker --detect-speech=false peer data/a.wav silence.wav"),
              HasSubstr("silence.wav: no speech"));
}

TEST_F(Importing, RefusesWhatDoesNotBelongTogether) {
  for (const auto& [change, cause] :
       {std::pair("sed -i 's/hid_dim: .*/hid_dim: 16384/' config.yaml",
                  "has the shape [8,16,5], but the network needs [16384,16,5]"),
        std::pair("sed -i s/XVEC/SimAM_ResNet34_ASP/ config.yaml", "cannot be imported"),
        std::pair("sed -i 's/^model_args:/&\\n  novel: 1/' config.yaml", "does not know what \"novel\" changes"),
        std::pair("sed -i 's/^dataset_args:/&\\n  frontend: s3prl/' config.yaml", "only fbank"),
        std::pair("sed -i 's/num_mel_bins: .*/num_mel_bins: 80/' config.yaml", "but feat_dim is"),
        std::pair("echo 'a: [' >>config.yaml", "config.yaml:"), std::pair("rm config.yaml", "no config.yaml"),
        std::pair("rm avg_model.pt", "has none of"), std::pair("truncate -s -1000 avg_model.pt", "cut short"),
        std::pair("truncate -s 20G avg_model.pt", "larger than the limit"),
        std::pair("echo version https://git-lfs.github.com/spec/v1 >avg_model.pt", "git lfs pull")})
    EXPECT_THAT(RefusalAfter(change), HasSubstr(cause)) << change;
}

TEST_F(Importing, RefusesAMemberThatClaimsToBeHuge) {
  std::string zip = Get("peer/avg_model.pt");
  zip.replace(zip.find("PK\1\2") + 24, 4, "\xf0\xff\xff\xf0");
  Put("peer/avg_model.pt", zip);
  EXPECT_THAT(RefusalAfter("true"), HasSubstr("claims to unpack"));
}

TEST_F(Importing, ADamagedByteIsAnErrorOrChangesNothing) {
  SetVerbosity(-1);
  const TensorMap whole = LoadModel("peer").tensors;
  const std::string zip = Get("peer/avg_model.pt");
  Random random("zip");
  int refused = 0;
  for (int trial = 0; trial < 300; ++trial) {
    std::string bytes = zip;
    bytes[random.Below(bytes.size())] ^= 1 << random.Below(8);
    Put("peer/avg_model.pt", trial % 10 == 0 ? zip.substr(0, random.Below(zip.size())) : bytes);
    try {
      EXPECT_EQ(LoadModel("peer").tensors, whole) << "trial " << trial;
    } catch (const Error&) {
      ++refused;
    }
  }
  EXPECT_GT(refused, 100);
}

TEST_F(Importing, BareSafetensorsTakeAConfig) {
  WriteFreshModel("ours.mdl");
  Safetensors{.tensors = Model::Read("ours.mdl").tensors}.Write("bare");
  Ok(Format("write-nnet-config {} config; nnet-import --nnet-config=config bare x.mdl", kTinyNetwork));
  EXPECT_EQ(Model::Read("x.mdl").tensors, Model::Read("ours.mdl").tensors);
  EXPECT_THAT(Fails("nnet-import bare y.mdl"), HasSubstr("--nnet-config"));
  EXPECT_THAT(Fails("sed s/1,1/1/ config >short; nnet-import --nnet-config=short bare y.mdl"),
              HasSubstr("no place for 15 of its tensors"));
  EXPECT_THAT(Fails("truncate -s -4 bare; nnet-import --nnet-config=config bare y.mdl"), HasSubstr("cut short"));
}

// pickle.dumps({"a": [-1, 2**40, 0.5], "b": os.system}, 2)
TEST(Pickles, AreReadAsData) {
  using std::string_view_literals::operator""sv;
  constexpr std::string_view kBytes =
      "\x80\2}q\0(X\1\0\0\0aq\1]q\2(J\xff\xff\xff\xff\x8a\6\0\0\0\0\0\1G?\xe0\0\0\0\0\0\0eX\1\0\0\0bq\3cposix\nsystem\nq\4u."sv;
  const Pickle pickle(kBytes);
  EXPECT_EQ(pickle.Root().Find("a")->At(0).Integer(), -1);
  EXPECT_EQ(pickle.Root().Find("a")->At(1).Integer(), int64_t{1} << 40);
  EXPECT_EQ(pickle.Root().Find("a")->At(2).real, 0.5);
  EXPECT_EQ(pickle.Root().Find("b")->text, "posix.system");
  for (size_t size = 0; size < kBytes.size(); ++size)
    EXPECT_THAT(ErrorOf([&] { Pickle{kBytes.substr(0, size)}; }), HasSubstr("damaged"));
  EXPECT_THAT(ErrorOf([] { Pickle{std::string(3'000'000, '(')}; }), HasSubstr("limit"));
}

}  // namespace
}  // namespace timbre
