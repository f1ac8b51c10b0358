#include <atomic>

#include "base/text.h"
#include "support/samples.h"
#include "support/sandbox.h"
#include "support/server.h"

namespace timbre {
namespace {

using testing::AllOf;

// The folder "hub" is the repository owner/model, whose large files lie on another server, and is also /files/.
class Fetching : public Sandbox {
 protected:
  void SetUp() override {
    Ok(R"(cp -r "$ROOT"/tests/stored/v1/data .; cp -r "$ROOT"/tests/stored/wespeaker hub; nnet-import hub local.mdl)");
    Publish();
  }

  void Publish() {
    Ok(R"sh(mkdir -p tags; cd hub; for f in *; do
            if [[ $f == *.pt ]]; then sha256sum <$f; else (printf 'blob %d\0' $(stat -c %s $f); cat $f) | sha1sum; fi | tr -d ' \n-' >../tags/$f
            done)sh");
  }

  std::string Run(const std::string& command) const {
    return Format("unset ${{!HF_@}} ${{!HUGGING@}}; export HF_HOME=$PWD/cache HF_ENDPOINT={} no_proxy=127.0.0.1; {}",
                  hub_.Url(), command);
  }

  std::string Answer(const std::string& path) const {
    const std::string file = path.substr(path.rfind('/') + 1);
    if (!path.starts_with("/files/") && !path.starts_with("/owner/model/resolve/")) return Server::Reply(401);
    if (!Exists("hub/" + file)) return Server::Reply(404);
    if (path.starts_with("/files/")) return Bytes(path);
    const std::string commit = Format("X-Repo-Commit: {}\r\n", std::string(40, commit_));
    if (!file.ends_with(".pt"))
      return Server::Reply(200, Format("{}ETag: W/\"{}\"\r\n", commit, Get("tags/" + file)), Get("hub/" + file));
    return Server::Reply(
        302, Format("{}X-Linked-ETag: \"{}\"\r\nLocation: {}/{}\r\n", commit, Get("tags/" + file), store_.Url(), file));
  }

  std::string Bytes(const std::string& path) const {
    const std::string reply = Server::Reply(200, "ETag: \"other\"\r\n", Get("hub" + path.substr(path.rfind('/'))));
    return reply.substr(0, reply.size() - (cut_ ? 100 : 0));
  }

  std::atomic<bool> cut_ = false;
  std::atomic<char> commit_ = 'a';
  Server store_{[this](const std::string& path) { return Bytes(path); }};
  Server hub_{[this](const std::string& path) { return Answer(path); }};
};

TEST_F(Fetching, ManyJobsAtOnceDownloadAModelOnceAndThenNeedNoNetwork) {
  Ok(
      Run("for i in 1 2 3 4 5 6; do nnet-import hf:owner/model $i.mdl & done; wait; for i in 1 2 3 4 5 6; do cmp "
          "$i.mdl local.mdl; done"));
  EXPECT_EQ(store_.Requests().size(), 1);
  const size_t requests = hub_.Requests().size();
  Ok(
      Run("HF_HUB_OFFLINE=1 nnet-extract-xvector hf:owner/model scp:data/wav.scp ark:x.ark; nnet-info "
          "hf:owner/model/avg_model.pt"));
  EXPECT_EQ(hub_.Requests().size(), requests);
  EXPECT_EQ(Get("cache/hub/models--owner--model/snapshots/" + std::string(40, 'a') + "/config.yaml"),
            Get("hub/config.yaml"));
  EXPECT_THAT(Fails(Run("HF_HUB_OFFLINE=1 nnet-info hf:owner/model@v2")), HasSubstr("HF_HUB_OFFLINE is set"));
}

TEST_F(Fetching, AMirrorMayTellTheHashOnlyInAnswerToHead) {
  const Server* self = nullptr;
  const Server mirror([&](const std::string& path) {
    return self->Requests().back().starts_with("HEAD") ? Answer(path) : Bytes(path);
  });
  self = &mirror;
  EXPECT_EQ(Ok(Run(Format("cat $(HF_ENDPOINT={} fetch-file hf:owner/model/config.yaml)", mirror.Url()))),
            Get("hub/config.yaml"));
}

TEST_F(Fetching, ATokenGoesToTheHubAlone) {
  Ok(Run(Format("HF_TOKEN=secret nnet-info hf:owner/model; HF_TOKEN=secret nnet-info {}/files/", hub_.Url())));
  EXPECT_THAT(hub_.Requests().front(), HasSubstr("Authorization: Bearer secret"));
  EXPECT_THAT(hub_.Requests().back(), Not(HasSubstr("secret")));
  EXPECT_THAT(store_.Requests(), ElementsAre(Not(HasSubstr("secret"))));
  EXPECT_THAT(Fails(Run("nnet-info hf:owner/private")), AllOf(HasSubstr("hf:owner/private"), HasSubstr("HF_TOKEN")));
}

TEST_F(Fetching, ADownloadThatIsCutOrChangedIsNotKept) {
  cut_ = true;
  EXPECT_THAT(Fails(Run("nnet-info hf:owner/model")), HasSubstr("run again"));
  cut_ = false;
  Ok("cp hub/avg_model.pt good.pt; echo >>hub/avg_model.pt; echo >>hub/config.yaml");
  EXPECT_THAT(Fails(Run("nnet-info hf:owner/model")), HasSubstr("avg_model.pt: what came has the hash"));
  EXPECT_EQ(Ok("find cache -type f -size +0"), "");
  EXPECT_THAT(Fails(Run("mv good.pt hub/avg_model.pt; nnet-info hf:owner/model")),
              HasSubstr("config.yaml: what came has the hash"));
}

TEST_F(Fetching, ADownloadIsTriedAgainAndGoesOnWhereItBrokeAlsoInALaterRun) {
  const std::string file = Get("hub/avg_model.pt");
  const size_t third = file.size() / 3;
  std::atomic<bool> is_down = true;
  const Server* self = nullptr;
  // It gives a third of the file at a time, and while it is down, only the first.
  const Server flaky([&](const std::string&) {
    const std::string request = self->Requests().back();
    const size_t range = request.find("Range: bytes=");
    const size_t first = range == std::string::npos ? 0 : std::stoul(request.substr(range + 13));
    if (first > 0 && is_down) return Server::Reply(503);
    const std::string headers =
        Format("ETag: \"one\"\r\nContent-Range: bytes {}-{}/{}\r\n", first, file.size() - 1, file.size());
    const std::string reply = Server::Reply(first > 0 ? 206 : 200, headers, file.substr(first));
    return reply.substr(0, reply.size() - (first < 2 * third ? file.size() - first - third : 0));
  });
  self = &flaky;
  const std::string fetch = Run(Format("cmp hub/avg_model.pt $(fetch-file {}/avg_model.pt)", flaky.Url()));
  EXPECT_THAT(Shell(fetch).err, HasSubstr("HTTP 503"));
  const size_t requests = flaky.Requests().size();
  is_down = false;
  Ok(fetch);
  EXPECT_EQ(flaky.Requests().size(), requests + 2);
  EXPECT_THAT(flaky.Requests().back(), HasSubstr("If-Range: \"one\""));
}

TEST_F(Fetching, AUrlMayPinItsHash) {
  const std::string url = hub_.Url() + "/files/avg_model.pt#sha256=";
  EXPECT_THAT(Fails(Run("nnet-info " + url + std::string(64, '0'))), HasSubstr("what came has the hash"));
  Ok(Run(Format("nnet-import {0}{1} x.mdl; cmp x.mdl local.mdl; HF_HUB_OFFLINE=1 nnet-info {0}{1}", url,
                Get("tags/avg_model.pt"))));
  EXPECT_THAT(Fails(Run("nnet-info " + url + "12")), HasSubstr("64 hexadecimal digits"));
  EXPECT_THAT(Fails(Run("nnet-info " + hub_.Url() + "/files/absent.pt")), HasSubstr("there is no file"));
}

TEST_F(Fetching, ANameKeepsItsMeaningUntilItIsRefreshed) {
  const std::string before = Ok(Run("cat $(fetch-file hf:owner/model/config.yaml)"));
  Put("hub/config.yaml", "new");
  Publish();
  commit_ = 'b';
  EXPECT_EQ(Ok(Run("cat $(fetch-file hf:owner/model/config.yaml)")), before);
  EXPECT_EQ(Ok(Run("cat $(fetch-file --refresh hf:owner/model/config.yaml)")), "new");
}

TEST_F(Fetching, ConfigsMayIncludeTheirNeighboursButRunNothing) {
  Put("hub/nnet.config", "include = base.config\nembedding-dim = 7\n");
  Put("hub/base.config", "arch = resnet18\n");
  Put("hub/local.config", "include = /dev/null\n");
  Put("hub/command.conf", "--segments=touch ran |\n");
  Publish();
  EXPECT_THAT(Ok(Run("nnet-init hf:owner/model - | nnet-info -")), HasSubstr("embedding_dim: 7"));
  Ok(
      Run(Format("echo \"include = {}/files/base.config#sha256=$(sha256sum <hub/base.config | cut -c1-64) # pinned\" "
                 ">mine; nnet-init mine x.mdl",
                 hub_.Url())));
  Put("hub/base.config", "arch = resnet34\n");
  EXPECT_THAT(Fails(Run("rm -r cache/assets; nnet-init mine x.mdl")), HasSubstr("what came has the hash"));
  EXPECT_THAT(Fails(Run("nnet-init hf:owner/model/local.config x.mdl")), HasSubstr("is outside"));
  EXPECT_THAT(Fails(Run("compute-features --config=hf:owner/model/command.conf scp:data/wav.scp ark:x.ark")),
              HasSubstr("command.conf:1: a fetched config may not hold a command"));
  EXPECT_FALSE(Exists("ran"));
  for (const std::string name : {"hf:owner", "hf:../model", "hf:owner/model/../../x", "hf:owner/model@.."})
    EXPECT_THAT(Fails(Run("fetch-file " + name)), HasSubstr("is not hf:OWNER/NAME"));
}

TEST_F(Fetching, ARecipeTakesItsModelAndConfigByName) {
  Put("hub/recipe.conf", "include = short.conf\ntest-speakers = 3\n");
  Put("hub/short.conf", "train.num-epochs = 1\ntrain.batch-size = 4\nmin-voiced-frames = 0\n");
  Publish();
  WriteVoices("voices", 7, 4);
  Ok(R"(sed -i "s| | $PWD/|" voices/wav.scp)");
  Ok(Run(
      R"("$ROOT/egs/custom/run.sh" --nj 1 --work-dir work --corpus voices --model hf:owner/model --config hf:owner/model/recipe.conf)"));
  Ok("nnet-import work/exp/default.start/start.mdl - | cmp - local.mdl");
  EXPECT_THAT(
      Ok(Run(
          R"(HF_HUB_OFFLINE=1 "$ROOT/egs/custom/run.sh" --work-dir work --model hf:owner/model --stop-stage 3 2>&1)")),
      HasSubstr("train is up to date"));
}

}  // namespace
}  // namespace timbre
