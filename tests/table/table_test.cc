#include "base/random.h"
#include "support/samples.h"
#include "support/sandbox.h"
#include "table/random_access_reader.h"
#include "table/writer.h"

namespace timbre {
namespace {

using Tables = Sandbox;
using namespace std::string_literals;

void WriteTable(const std::string& wspecifier, const std::map<std::string, Matrix>& items) {
  TableWriter writer(wspecifier);
  for (const auto& [key, matrix] : items) writer.Write(key, matrix);
  writer.Commit();
}

TEST_F(Tables, AMatrixHasKaldisBytes) {
  const std::map<std::string, Matrix> items = {{"k", Matrix(1, 2, {1, -2})}};
  WriteTable("ark,scp:b.ark,b.scp", items);
  EXPECT_EQ(Get("b.ark"), "k \0BFM \4\1\0\0\0\4\2\0\0\0\0\0\x80\x3f\0\0\0\xc0"s);
  EXPECT_EQ(Get("b.scp"), "k b.ark:2\n");
  WriteTable("ark,t:t.ark", items);
  EXPECT_EQ(Get("t.ark"), "k  [\n  1 -2 ]\n");
}

TEST_F(Tables, RandomTablesSurviveEveryRoute) {
  Random random(1);
  std::map<std::string, Matrix> items;
  for (int i = 0; i < 30; ++i) items[Format("key{}", i)] = RandomMatrix(1 + random.Below(300), 1 + random.Below(90));
  WriteTable("ark,scp:x.ark,x.scp", items);
  WriteTable("ark,f:| gzip >x.gz", items);
  for (const char* rspecifier : {"ark:x.ark", "scp:x.scp", "ark,o,s,cs,bg:gunzip <x.gz |", "scp:tac x.scp |"}) {
    EXPECT_TRUE(ReadMatrices(rspecifier) == items) << rspecifier;
  }
  for (const char* rspecifier : {"ark:x.ark", "scp:x.scp", "ark:gunzip <x.gz |"}) {
    RandomAccessReader<Matrix> reader(rspecifier);
    for (const char* key : {"key7", "key29", "key0", "key7"}) EXPECT_TRUE(reader.Loader(key)() == items[key]);
    EXPECT_THAT(ErrorOf([&] { reader.Loader("other")(); }), HasSubstr("no entry for \"other\""));
  }
}

TEST_F(Tables, AFalseClaimOfOrderIsAnError) {
  Put("x.ark", "b [ 1 ]\na [ 2 ]\n");
  EXPECT_THAT(ErrorOf([] { RandomAccessReader<Vector>("ark,s,cs:cat x.ark |").Loader("c"); }), HasSubstr("marked s"));
}

TEST_F(Tables, ARangeIncludesBothEndsAndClipsUpToThreeRows) {
  const Matrix matrix = RandomMatrix(10, 6);
  WriteObject("m", matrix, true);
  EXPECT_TRUE(ReadObject<Matrix>("m[0:9,0:4]") == matrix.Block(0, 10, 0, 5));
  EXPECT_TRUE(ReadObject<Matrix>("m[2:12]") == matrix.RowRange(2, 8));
  EXPECT_TRUE(ReadObject<Matrix>("m[:,5:5]") == matrix.Block(0, 10, 5, 1));
  for (const char* where : {"m[2:13]", "m[3:2]", "m[10:11]", "m[0:1,0:6]"}) {
    EXPECT_THAT(ErrorOf([&] { ReadObject<Matrix>(where); }), HasSubstr("does not fit")) << where;
  }
}

TEST_F(Tables, CompressionErrsByAtMostItsStep) {
  const Matrix matrix = RandomMatrix(50, 7);
  const auto [low, high] = std::ranges::minmax(matrix.Values());
  for (const auto& [method, steps] : {std::pair(Compression::kQuartiles, 63), std::pair(Compression::kTwoByte, 65535),
                                      std::pair(Compression::kOneByte, 255)}) {
    WriteObject("m", CompressedMatrix{matrix, method}, true);
    EXPECT_LT(MaxDifference(ReadObject<Matrix>("m").Values(), matrix.Values()), 0.6 * (high - low) / steps);
  }
}

TEST_F(Tables, AnArchiveCutAnywhereIsAnError) {
  WriteTable("ark:x.ark", {{"key", RandomMatrix(3, 2)}});
  const std::string whole = Get("x.ark");
  for (size_t size = 1; size < whole.size(); ++size) {
    Put("cut.ark", whole.substr(0, size));
    EXPECT_THAT(ErrorOf([] { ReadMatrices("ark:cut.ark"); }), HasSubstr("cut.ark")) << size;
  }
}

TEST_F(Tables, AHugeClaimedSizeIsRefusedWithoutItsMemory) {
  Put("x.ark", "k \0BFM \4\xff\xff\xff\x7f\4\xff\xff\xff\x7f"s);
  EXPECT_THAT(ErrorOf([] { ReadMatrices("ark:x.ark"); }), HasSubstr("cut short"));
}

TEST_F(Tables, AnEntryForAWholeArchiveNeedsAnOffset) {
  WriteTable("ark:x.ark", {{"key", RandomMatrix(3, 2)}});
  EXPECT_THAT(ErrorOf([] { ReadObject<Matrix>("x.ark"); }), HasSubstr("needs an offset, as in x.ark:4"));
}

TEST_F(Tables, NanIsRefused) {
  Put("x.ark", "k [ 1 nan ]\n");
  EXPECT_THAT(ErrorOf([] { ReadMatrices("ark:x.ark"); }), HasSubstr("NaN"));
}

TEST_F(Tables, ADuplicateKeyInAListNamesBothLines) {
  Put("list", "a 1\nb 2\n\na 3\n");
  EXPECT_THAT(ErrorOf([] { const Script list("list"); }), HasSubstr("list:4: \"a\" is also on line 1"));
}

}  // namespace
}  // namespace timbre
