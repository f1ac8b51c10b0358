#include <unistd.h>

#include "base/format.h"
#include "base/input.h"
#include "base/line_reader.h"
#include "base/output.h"
#include "support/sandbox.h"

namespace timbre {
namespace {

using Files = Sandbox;

std::vector<std::string> LinesOf(std::string_view text) {
  Put("list", text);
  std::vector<std::string> lines;
  for (LineReader reader("list"); reader.Next();) lines.push_back(Format("{}={}", reader.Key(), reader.Rest()));
  return lines;
}

TEST_F(Files, ListsReadTheSameHoweverTheyWereSaved) {
  for (const char* text : {"a x y\nb z\n", "a x y\r\nb z\r\n", "a x y\rb z",
                           "\xef\xbb\xbf"
                           "a\tx y\n\n \n b  z \n"}) {
    EXPECT_THAT(LinesOf(text), ElementsAre("a=x y", "b=z")) << text;
  }
}

TEST_F(Files, Utf16IsNamed) {
  EXPECT_THAT(ErrorOf([] {
                LinesOf(
                    "\xff\xfe"
                    "a");
              }),
              HasSubstr("UTF-16"));
}

TEST_F(Files, AnOutputAppearsOnlyOnCommit) {
  Put("file", "old");
  Output("file").Write("abandoned");
  EXPECT_EQ(Ok("cat file; ls -A | grep -c file"), "old1\n");
  Output output("file");
  output.Write("new");
  output.Flush();
  EXPECT_EQ(Get("file"), "old");
  output.Commit();
  EXPECT_EQ(Get("file"), "new");
}

TEST_F(Files, ASecondWriterIsRefused) {
  const Output first("file");
  EXPECT_THAT(ErrorOf([] { const Output second("file"); }), HasSubstr("being written already"));
}

TEST_F(Files, WritingFollowsALink) {
  ASSERT_EQ(symlink("target", "link"), 0);
  WriteWholeFile("link", "text");
  EXPECT_EQ(Get("target"), "text");
}

TEST_F(Files, AFailedCommandIsAnErrorWithItsStatus) {
  EXPECT_THAT(ErrorOf([] { Input("echo text; exit 3 |").ReadRest(); }), HasSubstr("exit 3\" exited with status 3"));
  EXPECT_THAT(ErrorOf([] { WriteWholeFile("| cat >/dev/null; exit 3", "text"); }), HasSubstr("status 3"));
}

TEST_F(Files, AnOffsetStartsReadingThere) {
  Put("file", "0123456789");
  EXPECT_EQ(Input("file:7").ReadRest(), "789");
  EXPECT_THAT(ErrorOf([] { const Input input("file:10"); }), HasSubstr("past the end"));
}

}  // namespace
}  // namespace timbre
