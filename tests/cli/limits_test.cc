// Input past a stated limit is refused quickly, and what strangers write stays text.
#include "base/text.h"
#include "support/samples.h"
#include "support/sandbox.h"

namespace timbre {
namespace {

using namespace std::string_literals;
using testing::AllOf;

class Limits : public Sandbox {
 protected:
  // With 1 GB of address space, and 5 s of the processor.
  static std::string Refusal(const std::string& command) { return Fails("ulimit -v 1000000 -t 5; " + command); }

  // 8-bit and mono, as a file with a hole.
  static void WriteLongWav(const std::string& path, uint32_t samples, uint32_t rate) {
    const auto bytes = [](uint32_t value) { return std::string(reinterpret_cast<const char*>(&value), sizeof value); };
    Put(path, "RIFF" + bytes(samples + 36) + "WAVEfmt \20\0\0\0\1\0\1\0"s + bytes(rate) + bytes(rate) +
                  "\1\0\10\0data"s + bytes(samples));
    std::filesystem::resize_file(path, samples + 44);
  }
};

TEST_F(Limits, OnLinesAndKeys) {
  const std::string endless = "<(tr '\\0' a </dev/zero)";
  EXPECT_THAT(Refusal("compute-eer " + endless), HasSubstr("longer than"));
  EXPECT_THAT(Refusal("compute-der " + endless + " /dev/null"), HasSubstr("longer than"));
  EXPECT_THAT(Refusal("nnet-init " + endless + " x.mdl"), HasSubstr("longer than"));
  EXPECT_THAT(Refusal("copy-feats ark:" + endless + " ark:x.ark"), HasSubstr("key"));
  EXPECT_THAT(Refusal("copy-vector ark:<(printf 'a [ '; tr '\\0' 1 </dev/zero) ark:x.ark"), HasSubstr("longer than"));
  EXPECT_THAT(Refusal("truncate -s 3G huge; classify-vectors huge ark:/dev/null -"), HasSubstr("limit of 256 MiB"));
}

TEST_F(Limits, OnSizesInHeaders) {
  Put("matrix.ark", "a \0BFM \4\xff\xff\xff\x7f\4\xff\xff\xff\x7f"s);
  Put("compressed.ark", "a \0BCM \0\0\0\0\0\0\x80?\xff\xff\xff\x7f\xff\xff\xff\x7f"s);
  Put("vector.ark", "a \0BDV \4\xff\xff\xff\x7f"s);
  Put("wav.ark", "a RIFF\0\0\0\x70WAVE"s);
  for (const char* command :
       {"copy-feats ark:matrix.ark", "copy-feats ark:compressed.ark", "copy-vector ark:vector.ark",
        "decode-audio ark:wav.ark", "cat wav.ark | decode-audio ark:-"})
    EXPECT_THAT(Refusal(Format("{} ark:x.ark", command)), HasSubstr("cut short")) << command;
  Put("header.mdl", "\0\0\0\0\1\0\0\0{}"s);
  EXPECT_THAT(Refusal("nnet-info header.mdl"), HasSubstr("not a safetensors file"));
}

TEST_F(Limits, OnConfigs) {
  for (int i = 0; i < 20; ++i) Put(Format("{}.conf", i), Format("include = {}.conf\n", i + 1));
  EXPECT_THAT(Refusal("nnet-init 0.conf x.mdl"), HasSubstr("16 deep"));
  Put("wide.conf", "arch = resnet34\nchannels = 4096\n");
  EXPECT_THAT(Refusal("nnet-init wide.conf x.mdl"), HasSubstr("limit"));
}

TEST_F(Limits, OnTheLengthOfAnUtterance) {
  WriteLongWav("long.wav", 1'100'000'000, 16000);
  for (const char* command : {"compute-features", "decode-audio", "augment-wav --volume-db=1,1"}) {
    EXPECT_THAT(Refusal(Format("{} --num-threads=1 scp:<(echo a long.wav) ark:x.ark", command)),
                AllOf(HasSubstr("above the limit"), HasSubstr("--segments")));
  }
  Ok("decode-audio --segments=<(echo u a 60000 60001) scp:<(echo a long.wav) ark:x.ark");
  WriteLongWav("slow.wav", 63'000'000, 1000);
  EXPECT_THAT(Refusal("compute-features --num-threads=1 scp:<(echo a slow.wav) ark:x.ark"),
              HasSubstr("above the limit"));
}

using Strangers = Sandbox;

TEST_F(Strangers, CommandsInListsRunUnlessPipesAreForbidden) {
  WriteVoices("d", 2, 1);
  WriteFreshModel("x.mdl");
  Put("d/wav.scp", "s0-0 touch ran; cat d/s0-0.wav |\ns1-0 d/s1-0.wav\n");
  Put("out.scp", "a | touch ran\n");
  for (const char* command :
       {"compute-features --allow-pipes=false scp:d/wav.scp ark:x.ark", "get-utt2dur --allow-pipes=false d",
        "nnet-train --allow-pipes=false --batch-size=2 x.mdl d exp", "nnet-get-egs --allow-pipes=false d egs",
        "nnet-extract-xvector --allow-pipes=false x.mdl scp:d/wav.scp ark:x.ark",
        "echo 'a [ 1 ]' | copy-vector --allow-pipes=false ark:- scp:out.scp",
        "TIMBRE_ALLOW_PIPES=0 decode-audio --allow-pipes=true scp:d/wav.scp ark:x.ark"}) {
    EXPECT_THAT(Fails(command), HasSubstr("was not run, since --allow-pipes")) << command;
  }
  EXPECT_FALSE(Exists("ran"));
  Ok("compute-features scp:d/wav.scp ark:x.ark; test -e ran");
}

}  // namespace
}  // namespace timbre
