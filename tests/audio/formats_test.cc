// What phones, browsers and recorders write. FFmpeg's own program writes the files, and is the peer for their length.
#include <sndfile.h>

#include <boost/crc.hpp>
#include <chrono>

#include "audio/decoder.h"
#include "audio/resample.h"
#include "audio/synthetic_voice.h"
#include "base/line_reader.h"
#include "corpus/data_import.h"
#include "support/samples.h"
#include "support/sandbox.h"
#include "table/reader.h"

namespace timbre {
namespace {

Wave Decode(const std::string& where, const Excerpt& excerpt = {.channel = 0}) {
  auto source = ReadObject<AudioSource>(where);
  source.excerpt = excerpt;
  return Decoder(source, {}).ReadAll();
}

double PowerBetween(const Wave& wave, double start, double end) {
  const auto part = std::span(wave.samples).subspan(start * wave.rate, (end - start) * wave.rate);
  return std::inner_product(part.begin(), part.end(), part.begin(), 0.0) / part.size();
}

class Formats : public Sandbox {
 protected:
  void SetUp() override {
    if (!Exists(Source("tools/ffmpeg/bin/ffmpeg"))) GTEST_SKIP() << "needs the FFmpeg that make installs";
    WriteWav("in.wav", SynthesizeVoice(1, 1, 1, 6));
    WriteWav("tone.wav", Tone(440, 6));
  }

  static void Ffmpeg(const std::string& arguments) {
    Ok(R"("$ROOT"/tools/ffmpeg/bin/ffmpeg -v error -y )" + arguments);
  }
};

TEST_F(Formats, EachHasItsLengthAloneOrJoinedAndIsRefusedWhenCut) {
  std::vector<std::pair<std::string, bool>> files;
  std::string write = "-i in.wav";
  std::string read;
  std::string references;
  for (LineReader lines(Source("tests/support/formats.txt")); lines.Next();) {
    if (lines.Line().starts_with('#')) continue;
    const std::string_view shows_cut = Split(lines.Rest())[0];
    write += Format("{} {}", std::string(" ").append(lines.Rest().substr(shows_cut.size())), lines.Key());
    read += Format(" -i {}", lines.Key());
    references += Format(" -map {}:a {}.ref.wav", files.size(), lines.Key());
    files.emplace_back(lines.Key(), shows_cut == "yes");
  }
  ASSERT_GE(files.size(), 30);
  Ffmpeg(write);
  Ffmpeg(read + references);
  for (const auto& [file, shows_cut] : files) {
    SCOPED_TRACE(file);
    const Wave wave = Decode(file);
    const Wave reference = Resample(Decode(file + ".ref.wav"), wave.rate);
    EXPECT_NEAR(wave.Seconds(), reference.Seconds(), 0.05);
    EXPECT_GT(Cosine(std::span(wave.samples).first(5 * wave.rate), std::span(reference.samples).first(5 * wave.rate)),
              0.98);
    EXPECT_EQ(Decode(Format("cat {} |", file)).samples, wave.samples);
    const std::string bytes = Get(file);
    Put("twice", bytes + bytes);
    // An MP3's padding is known only for its first part. WavPack's tag between the parts is refused.
    if (!file.ends_with(".wv")) {
      EXPECT_NEAR(Decode("twice").Seconds(), 2 * wave.Seconds(), file.ends_with(".mp3") ? 0.35 : 0.05);
    }
    for (const size_t size : {bytes.size() / 2, bytes.size() / 12 * 4}) {
      Put("cut", bytes.substr(0, size));
      if (shows_cut) {
        EXPECT_THAT(ErrorOf([] { Decode("cut"); }), HasSubstr("cut short"));
      }
    }
  }
}

TEST_F(Formats, JoinedStreamsMayDifferInRateAndChannels) {
  for (const char* ending : {"wav", "flac", "ogg", "aac", "webm"}) {
    Ffmpeg(Format("-i tone.wav -ar 8000 a.{0} -ar 48000 -ac 2 b.{0}; cat a.{0} b.{0} >both", ending));
    const Wave wave = Decode("both", {.channel = 1});
    EXPECT_NEAR(wave.Seconds(), 12, 0.25) << ending;
    EXPECT_EQ(wave.rate, 48000) << ending;
    for (const double start : {1, 10}) EXPECT_GT(PowerBetween(wave, start, start + 1), 1e7) << ending;
  }
}

TEST_F(Formats, DropoutsAndLateStartsKeepTheirTime) {
  const std::string gap = "-af \"aselect='not(between(t,2,4))'\"";
  Ffmpeg(
      Format("-i tone.wav {0} gap.webm {0} gap.mka {0} gap.m4a {0} -c:a aac gap.ts {0} -page_duration 20000 gap.opus "
             "{0} -page_duration 20000 gap.ogg",
             gap));
  for (const char* file : {"gap.webm", "gap.mka", "gap.m4a", "gap.ts", "gap.opus", "gap.ogg"}) {
    const Wave wave = Decode(file);
    EXPECT_NEAR(wave.Seconds(), 6, 0.1) << file;
    EXPECT_EQ(PowerBetween(wave, 2.6, 3.9), 0) << file;
    EXPECT_GT(PowerBetween(wave, 4.6, 5.9), 4e7) << file;
  }
  Ffmpeg("-f lavfi -i color=s=32x32:r=5:d=9 -itsoffset 1.5 -i tone.wav -c:v mpeg4 late.mp4 -c:v mpeg4 late.mkv");
  for (const char* file : {"late.mp4", "late.mkv"}) {
    const Wave wave = Decode(file);
    EXPECT_NEAR(wave.Seconds(), 7.5, 0.05) << file;
    EXPECT_EQ(PowerBetween(wave, 0, 1.4), 0) << file;
  }
}

TEST_F(Formats, FurtherTracksAreFurtherChannels) {
  Ffmpeg("-i in.wav -i tone.wav -map 0 -map 1 -ac:0 2 -ar:0 8000 -c:a flac two.mkv");
  EXPECT_LE(MaxDifference(Decode("two.mkv", {.channel = 2}).samples, Decode("tone.wav").samples), 1);
  EXPECT_THAT(ErrorOf([] { Decode("two.mkv", {.channel = 3}); }), HasSubstr("it has 3"));
}

TEST_F(Formats, OpusNeedsNoEndFlagNorEvenGranules) {
  Ffmpeg("-i in.wav a.opus");
  // Changes a byte of the page that starts at `page`, and puts its checksum right (RFC 3533).
  const auto write_changed = [](std::string bytes, size_t page, size_t at, int change) {
    bytes[page + at] = static_cast<char>(bytes[page + at] + change);
    bytes.replace(page + 22, 4, 4, '\0');
    boost::crc_optimal<32, 0x04C11DB7> crc;
    crc.process_bytes(&bytes[page], std::min(bytes.find("OggS", page + 1), bytes.size()) - page);
    const uint32_t sum = crc.checksum();
    Put("b.opus", bytes.replace(page + 22, 4, reinterpret_cast<const char*>(&sum), 4));
  };
  const std::string bytes = Get("a.opus");
  write_changed(bytes, bytes.rfind("OggS"), 5, -4);
  EXPECT_NEAR(Decode("b.opus").Seconds(), 6, 0.05);
  write_changed(bytes, bytes.find("OggS", bytes.size() / 2), 6, 1);
  EXPECT_NEAR(Decode("b.opus").Seconds(), 6, 0.05);
}

TEST_F(Formats, AWavWhoseHeaderIsStaleIsReadToItsEndButNotItsTags) {
  const std::string whole = Get("in.wav");
  const std::string size("\x00\x7d\x00\x00", 4);  // One second.
  Put("stale.wav", std::string(whole).replace(4, 4, size).replace(40, 4, size));
  EXPECT_EQ(Decode("stale.wav").samples, Decode("in.wav").samples);
  for (const std::string& tail : {std::string("LIST\xf4\x01\0\0", 8) + std::string(500, 'x'),
                                  "TAG" + std::string(125, 'x'), std::string(4096, '\0')}) {
    Put("tagged.wav", whole + tail);
    EXPECT_EQ(Decode("tagged.wav").samples, Decode("in.wav").samples);
  }
  WriteAudio("a.aiff", Tone(440, 1), SF_FORMAT_AIFF | SF_FORMAT_PCM_16);
  EXPECT_THAT(ErrorOf([] { Decode("cat a.aiff; tail -c 9000 in.wav |"); }), HasSubstr("but it holds"));
}

TEST_F(Formats, JoinedStreamsMayDifferInFormatAndHaveTags) {
  Ffmpeg("-i in.wav a.aiff a.flac a.ogg a.m4a a.mp3");
  Put("v1", "TAG" + std::string(125, 'x'));
  Put("v2", std::string("ID3\3\0\0\0\0\1\0", 10) + std::string(128, '\0'));
  for (const char* parts : {"a.aiff in.wav", "in.wav a.flac", "in.wav a.ogg", "in.wav a.m4a", "in.wav a.mp3",
                            "in.wav v1 in.wav v1", "v2 in.wav v2 a.aiff"}) {
    Ok(Format("cat {} >joined", parts));
    EXPECT_NEAR(Decode("joined").Seconds(), 12, 0.1) << parts;
  }
  Ok("cat a.mp3 a.flac >joined");
  EXPECT_THAT(ErrorOf([] { Decode("joined"); }), HasSubstr("damaged"));
}

TEST_F(Formats, PausesInAmrKeepTheirTime) {
  // A second each of speech, comfort noise and no data (RFC 4867).
  for (const auto& [header, frames] :
       {std::pair("#!AMR\n",
                  std::array{'\x3c' + std::string(31, 'x'), '\x44' + std::string(5, 'x'), std::string("\x7c")}),
        {"#!AMR-WB\n", {'\x44' + std::string(60, 'x'), '\x4c' + std::string(5, 'x'), "\x7c"}}}) {
    std::string file = header;
    for (int i = 0; i < 200; ++i) file += frames[i / 50 % 3];
    Put("a.amr", file);
    Ffmpeg("-i a.amr -c copy a.3gp");
    for (const char* name : {"a.amr", "a.3gp"}) {
      const Wave wave = Decode(name);
      EXPECT_NEAR(wave.Seconds(), 4, 0.01) << header << name;
      EXPECT_EQ(PowerBetween(wave, 1, 3), 0);
      EXPECT_GT(PowerBetween(wave, 3, 3.9), 0);
    }
  }
}

TEST_F(Formats, ABroadcastGoesStraightOnWhereItsClockJumps) {
  Ffmpeg("-i in.wav a.ts -output_ts_offset 3600 b.ts; cat a.ts b.ts >both.ts");
  EXPECT_NEAR(Decode("both.ts").Seconds(), 12, 0.2);
}

TEST_F(Formats, WhatWasWrittenToAPipeHasNoSizesAndIsReadWhole) {
  for (const char* format : {"wav -rf64 always", "aiff", "au", "w64", "caf", "flac", "matroska"}) {
    Ffmpeg(Format("-i in.wav -f {} - | cat >piped", format));
    EXPECT_NEAR(Decode("piped").Seconds(), 6, 0.05) << format;
  }
}

TEST_F(Formats, SphereWithShortenIsExact) {
  // Shorten's code: a number's high bits in unary, and then its `width` low ones.
  std::string bits;
  const auto code = [&](unsigned value, int width) {
    bits += std::string(value >> width, '0') + "1";
    for (int bit = width - 1; bit >= 0; --bit) bits += (value >> bit & 1) != 0 ? '1' : '0';
  };
  for (const unsigned field : {5, 1, 256, 0, 0, 0}) {  // Signed 16 bits, one channel, blocks of 256.
    code(std::bit_width(field), 2);
    code(field, std::bit_width(field));
  }
  const Vector samples = Decode("in.wav").samples;
  for (size_t i = 0; i < samples.size(); ++i) {
    if (i % 256 == 0) bits += "101" + std::string("01000");  // First differences, with 8 low bits.
    const int step = static_cast<int>(samples[i] - (i == 0 ? 0 : samples[i - 1]));
    code(step >= 0 ? 2 * step : -2 * step - 1, 9);
  }
  code(4, 2);  // The end.
  bits.resize((bits.size() + 31) / 32 * 32, '0');
  std::string file =
      Format("{:1024}ajkg\2",
             "NIST_1A\n   1024\nchannel_count -i 1\nsample_count -i 96000\nsample_rate -i 16000\nsample_n_bytes -i "
             "2\nsample_byte_format -s2 01\nsample_coding -s26 pcm,embedded-shorten-v2.00\nend_head\n");
  for (size_t i = 0; i < bits.size(); i += 8) file += static_cast<char>(std::stoi(bits.substr(i, 8), nullptr, 2));
  Put("a.sph", file);
  EXPECT_EQ(Decode("a.sph").samples, samples);
  EXPECT_THAT(ErrorOf([] { Decode("head -c 30000 a.sph |"); }), HasSubstr("cut short"));
}

TEST_F(Formats, SegmentsInAnyOrderArePartsOfOneDecoding) {
  Ffmpeg("-i in.wav a.mp3 a.m4a a.ogg");
  WriteAudio("gsm.wav", Resample(Decode("in.wav"), 8000), SF_FORMAT_WAV | SF_FORMAT_GSM610);
  const std::vector<std::string> files = {"a.mp3", "a.m4a", "a.ogg", "gsm.wav"};
  std::map<std::string, Wave> whole;
  for (const std::string& file : files) whole[file] = Decode(file, {});
  for (const double start : {4, 1, 3}) {
    for (const std::string& file : files) {
      const Wave& wave = whole[file];
      EXPECT_EQ(MaxDifference(Decode(file, {start, start + 1}).samples,
                              std::span(wave.samples).subspan(start * wave.rate, wave.rate)),
                0)
          << file;
      // Only a second decoding would find these zeros, since the file keeps its size and time.
      const auto time = std::filesystem::last_write_time(file);
      Put(file, std::string(Get(file).size(), '\0'));
      std::filesystem::last_write_time(file, time);
    }
  }
  std::filesystem::last_write_time("a.mp3", std::filesystem::last_write_time("a.mp3") + std::chrono::seconds(1));
  EXPECT_THAT(ErrorOf([] { Decode("a.mp3", {0, 1}); }), HasSubstr("not audio"));
}

TEST_F(Formats, ARefusalGivesItsCause) {
  Ffmpeg("-i in.wav a.m4a a.mp3 -f mulaw -ar 8000 a.ul; head -c 9000 a.m4a >unfinished.m4a");
  Ffmpeg("-f lavfi -i color=s=32x32:r=5:d=1 -c:v mpeg4 picture.mp4");
  Put("list.ffconcat", "ffconcat version 1.0\nfile in.wav\n");
  Put("hole.mp3", Get("a.mp3").replace(9000, 2000, 2000, 'x'));
  for (const auto& [file, cause] : {std::pair("unfinished.m4a", "moov atom"),
                                    {"picture.mp4", "no audio track"},
                                    {"a.ul", "no header"},
                                    {"list.ffconcat", "playlist"},
                                    {"hole.mp3", "damaged"}})
    EXPECT_THAT(ErrorOf([&] { Decode(file); }), HasSubstr(cause));
}

TEST_F(Formats, AFolderIsListedByContentWhereTheEndingIsUnknown) {
  Put("in/notes.txt", "a transcript");
  Put("in/features.npy", std::string("\x93NUMPY\1", 7) + std::string(5000, '\0'));
  Ffmpeg("-i in.wav -f mp4 in/a.m4v -f webm in/b.weba -f wav in/c in/d.wv");
  Ffmpeg("-i in.wav a.mp3; tar cf in/all.tar a.mp3");
  WriteAudio("in/features.mat", Tone(440, 1), SF_FORMAT_MAT5 | SF_FORMAT_FLOAT);
  Ffmpeg("-f lavfi -i color=s=32x32 -frames:v 1 in/cover.png");
  EXPECT_THAT(FindAudioFiles("in"), ElementsAre("a.m4v", "b.weba", "c", "d.wv"));
}

TEST_F(Formats, TheToolsNeedNoFfmpegProgramAndLoadItsLibrariesOnlyWhenNeeded) {
  Ffmpeg(R"(-i in.wav "it's \$HOME.m4a" a.mp4 a.webm a.mp3)");
  std::string amr = "#!AMR\n";
  for (int frame = 0; frame < 300; ++frame) amr += '\x3c' + std::string(31, 'x');  // 20 ms at 12.2 kbit/s (RFC 4867).
  Put("a.amr", amr);
  Put("wav.scp", "a it's $HOME.m4a\nb a.mp4\nc a.webm\nd a.mp3\ne a.amr\n");
  const std::string features = "LD_DEBUG=libs PATH=$TIMBRE_BIN compute-features --allow-pipes=false";
  EXPECT_THAT(Ok(features + " scp:wav.scp ark:x.ark 2>&1"), HasSubstr("libavformat"));
  for (const auto& [key, matrix] : ReadMatrices("ark:x.ark")) EXPECT_NEAR(matrix.Rows(), 598, 3) << key;
  EXPECT_THAT(Ok(features + " scp:<(echo a in.wav) ark:x.ark 2>&1"), Not(HasSubstr("libavformat")));
}

}  // namespace
}  // namespace timbre
