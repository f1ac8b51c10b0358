// What strangers get: a package, an installation, and the library in a project of their own.
#include "base/text.h"
#include "support/sandbox.h"

namespace timbre {
namespace {

using testing::ContainsRegex;

class Installed : public Sandbox {
 protected:
  void SetUp() override {
    if (Shell("unshare --mount true").status != 0) GTEST_SKIP() << "needs root, to hide the source tree";
    if (Shell("command -v c++ cmake pkg-config").status != 0) GTEST_SKIP() << "needs c++, cmake and pkg-config";
  }

  // With the tools of `prefix`, and an empty directory where the source tree was.
  static std::string Without(const std::string& prefix, const std::string& command) {
    const std::string line = Format(
        "mount -t tmpfs none \"$ROOT\"; unset TIMBRE_BIN; PREFIX=$PWD/{}; "
        "PATH=$PREFIX/bin:$PATH; {}",
        ShellQuote(prefix), command);
    return Ok("unshare --mount bash -e -o pipefail -c " + ShellQuote(line));
  }

  static void ExpectRecipesAndExamplesToRun(const std::string& prefix) {
    EXPECT_THAT(Without(prefix, "copy-recipe voxceleb demo; demo/run.sh"), HasSubstr("EER"));
    Without(
        prefix,
        R"sh("$PREFIX/share/timbre/utils/run_ranks.sh" 2 '' nnet-train --max-steps=2 demo/exp/stand-in/init.mdl demo/data/egs/train two
        cmake -S "$PREFIX/share/timbre/examples" -B own "-DCMAKE_PREFIX_PATH=$PREFIX" >&2; cmake --build own >&2
        (cd "$PREFIX"; cc share/timbre/examples/compare.c $(PKG_CONFIG_PATH=lib/pkgconfig pkg-config --cflags --libs timbre) -o /dev/null)
        test -s "$PREFIX/share/man/man1/diarize.1" -a -s "$PREFIX/share/bash-completion/completions/diarize"
        ! readelf -d "$PREFIX"/bin/nnet-train "$PREFIX"/lib/libtimbre*.so | grep -F "$ROOT")sh");
    ExpectToEmbed(prefix, "own");
    Ok(R"(ffmpeg -v error -y -i "$ROOT"/tests/stored/v1/data/a.wav a.m4a a.mp4 a.webm a.mp3
          printf '#!AMR\n' >a.amr; printf '<%031d' {1..50} >>a.amr; ls a.* | sed 's/.*/& &/' >formats.scp)");
    EXPECT_THAT(Without(prefix, "PATH=$PREFIX/bin decode-audio scp:formats.scp ark:/dev/null 2>&1"),
                HasSubstr("5 done"));
    if (RealSpeech().empty()) GTEST_SKIP() << kNoRealSpeech;
    EXPECT_THAT(Without(prefix, Format(R"(echo train.num-epochs = 1 >short.conf
        "$PREFIX/share/timbre/egs/speechocean762/run.sh" --corpus {} --work-dir real --config short.conf)",
                                       ShellQuote(std::filesystem::canonical(RealSpeech()).string()))),
                HasSubstr("EER"));
  }

  static void ExpectToEmbed(const std::string& prefix, const std::string& project) {
    Ok(R"(cp -r "$ROOT"/tests/stored/v1/{final.mdl,data} .)");
    const std::string vector = Without(prefix, project + "/embed final.mdl data/a.wav");
    EXPECT_THAT(vector, ContainsRegex("^([-0-9.e]+ ){6}\n$"));
    EXPECT_EQ(Without(prefix, project + "/compare final.mdl data/a.wav data/a.wav"), "1.0000\n");
  }
};

TEST_F(Installed, ThePackageNeedsNoSourceTree) {
  Ok(R"(cmake=$(sed -n 's/^CMAKE_COMMAND:INTERNAL=//p' "$TIMBRE_BIN/../CMakeCache.txt")
        "${cmake%/*}/cpack" --config "$TIMBRE_BIN/../CPackConfig.cmake" -B made
        mkdir 'some place'; tar -xf made/timbre-*.tar.gz -C 'some place' --strip-components=1; rm -r made)");
  ExpectRecipesAndExamplesToRun("some place");
}

TEST_F(Installed, AnInstallationNeedsNoClone) {
  Ok(R"(git clone --quiet "file://$ROOT" clone; make -C clone install "PREFIX=$PWD/prefix" >&2; rm -rf clone)");
  ExpectRecipesAndExamplesToRun("prefix");
}

// The root gets make and micromamba, and this machine's way to the network. A compiler cache is shared if one is named.
TEST_F(Sandbox, TheReadmesTwoCommandsWorkInABareDebian) {
  if (Shell("unshare --mount true && command -v debootstrap && command -v micromamba").status != 0)
    GTEST_SKIP() << "needs root, debootstrap and micromamba";
  const std::string inside =
      R"sh(mount -t proc proc root/proc; mount --rbind /dev root/dev; mount --rbind /sys root/sys
      if [[ -n $CCACHE_DIR ]]; then mkdir -p "root/$CCACHE_DIR"; mount --bind "$CCACHE_DIR" "root/$CCACHE_DIR"; fi
      exec env -u ROOT -u TIMBRE_BIN -u KALDI HOME=/home/user PATH=/usr/local/bin:/usr/bin:/bin \
        "$(command -v chroot)" --userspec=1000:1000 root sh -c 'cd ~/timbre && make demo && make test')sh";
  const std::string log = Ok(R"sh(debootstrap --variant=minbase --include=make bookworm root >&2
      cp "$(command -v micromamba)" root/usr/local/bin; cp /etc/hosts root/etc
      install -D -m 644 {/,root/}etc/ssl/certs/ca-certificates.crt
      echo user:x:1000:1000::/home/user:/bin/bash >>root/etc/passwd
      git clone --quiet "file://$ROOT" root/home/user/timbre; chown -R 1000:1000 root/home/user
      unshare --mount bash -ec )sh" +
                             ShellQuote(inside));
  EXPECT_THAT(log, testing::AllOf(HasSubstr("EER"), HasSubstr("100% tests passed")));
}

TEST_F(Sandbox, AProjectTakesTheLibraryByGitUrl) {
  Ok(R"(PATH=$ROOT/tools/build/bin:$PATH; host=$(uname -m)-conda-linux-gnu
        CC=$host-gcc CXX=$host-g++ cmake -G Ninja -S "$ROOT/examples" -B own "-DTIMBRE_URL=file://$ROOT" \
          "-DCMAKE_PREFIX_PATH=$ROOT/tools/build;$ROOT/tools/ffmpeg" -DCMAKE_BUILD_TYPE=Plain >&2
        cmake --build own >&2)");
  EXPECT_EQ(Ok(R"(cd "$ROOT/tests/stored/v1"; "$OLDPWD/own/compare" final.mdl data/a.wav data/a.wav)"), "1.0000\n");
}

}  // namespace
}  // namespace timbre
