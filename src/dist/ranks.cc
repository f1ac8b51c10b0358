#include "dist/ranks.h"

#include <sched.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <set>

#include "base/cpu.h"
#include "base/log.h"
#include "base/module.h"

namespace timbre {

namespace {

constexpr char kUsageMark = 'u';
constexpr char kFailureMark = 'f';

// The number of tasks that mpirun or srun started, including this one.
int LaunchedTasks() {
  for (const char* name : {"OMPI_COMM_WORLD_SIZE", "SLURM_STEP_NUM_TASKS"}) {
    if (const char* value = std::getenv(name)) return WithContext(name, [&] { return ParseNumber<int>(value); });
  }
  return 1;
}

std::shared_ptr<Transport> JoinLaunched(const RankOptions& options, const std::string& group) {
  if (!options.join || LaunchedTasks() < 2) return nullptr;
  if (std::getenv("PMIX_RANK") == nullptr) {
    Warn("this task works ALONE, since it cannot reach the other {}. Start them with srun --mpi=pmix or with mpirun",
         LaunchedTasks() - 1);
    return nullptr;
  }
  auto* const join = reinterpret_cast<JoinFunction*>(
      LoadModuleEntry("libtimbre-mpi.so", "TimbreJoinRanks", "Open MPI, which several ranks need"));
  std::shared_ptr<Transport> transport(join(group, options.timeout_seconds));
  if (std::ssize(transport->Hosts()) < LaunchedTasks()) {
    Warn("only {} of the {} tasks were given {}, so the others work apart from them", transport->Hosts().size(),
         LaunchedTasks(), Quote(group));
  }
  if (transport->Hosts().size() > 1) return transport;
  // This task has no peers, so it leaves MPI and a failure of the other tasks cannot end it.
  transport->Leave();
  return nullptr;
}

}  // namespace

void RankOptions::Register(Options& options) {
  options.Add("join-ranks", &join, "Work with the other tasks of mpirun or srun that have the same <exp-dir>");
  options.Add("rank-timeout", &timeout_seconds, "Seconds that ranks wait for one another before the job ends",
              {1, 1e6});
}

int Ranks::RankOnHost() const {
  if (!transport_) return 0;
  const std::vector<std::string>& hosts = transport_->Hosts();
  return static_cast<int>(std::count(hosts.begin(), hosts.begin() + Rank(), hosts[Rank()]));
}

std::string Ranks::Name(int rank) const { return Format("rank {} on {}", rank, transport_->Hosts()[rank]); }

std::string Ranks::Describe() const {
  const size_t hosts = std::set(transport_->Hosts().begin(), transport_->Hosts().end()).size();
  return Format("{} ranks on {} host{}", Size(), hosts, hosts > 1 ? "s" : "");
}

void Ranks::BroadcastBytes(std::span<std::byte> bytes) const {
  if (transport_) transport_->Broadcast(bytes);
}

std::vector<std::string> Ranks::Gather(const std::string& text) const {
  return transport_ ? transport_->Gather(text) : std::vector{text};
}

std::optional<int> Ranks::FirstToDiffer(const std::string& text) const {
  const std::vector<std::string> all = Gather(text);
  const auto other = std::ranges::find_if(all, [&](const std::string& one) { return one != all[0]; });
  return other == all.end() ? std::nullopt : std::optional<int>(other - all.begin());
}

void Ranks::Sum(std::span<double> values) const {
  if (!transport_) return;
  transport_->StartSum({values.data(), std::ssize(values), ElementType::kDouble});
  transport_->FinishSums();
}

void Ranks::RunAndShareErrors(const std::function<void()>& function) const {
  if (!transport_) return function();
  std::string problem;
  try {
    function();
  } catch (const UsageError& error) {
    problem = kUsageMark + std::string(error.what());
  } catch (const Error& error) {
    problem = kFailureMark + std::string(error.what());
  }
  const std::vector<std::string> all = Gather(problem);
  for (int rank = 0; rank < Size(); ++rank) {
    if (all[rank].empty()) continue;
    SharedError error("{}{}", rank > 0 ? Name(rank) + ": " : "", all[rank].substr(1));
    error.is_usage = all[rank][0] == kUsageMark;
    throw error;
  }
}

void Ranks::OnLeader(const std::function<void()>& function) const {
  RunAndShareErrors([&] {
    if (IsLeader()) function();
  });
}

int Ranks::ShareOfCores() const {
  if (!transport_) return AvailableCores();
  cpu_set_t cores{};
  sched_getaffinity(0, sizeof cores, &cores);
  const std::string place = std::string(reinterpret_cast<char*>(&cores), sizeof cores) + transport_->Hosts()[Rank()];
  return std::max<int>(AvailableCores() / std::ranges::count(Gather(place), place), 1);
}

bool IsLaunched() {
  return std::ranges::any_of(std::array{"OMPI_COMM_WORLD_SIZE", "SLURM_JOB_ID", "TIMBRE_JOB"},
                             [](const char* name) { return std::getenv(name) != nullptr; });
}

void UnbindFromOneCore() {
  constexpr int kMostThreadsOfACore = 2;
  cpu_set_t launchers{};
  if (std::getenv("OMPI_COMM_WORLD_SIZE") != nullptr && AvailableCores() <= kMostThreadsOfACore &&
      sched_getaffinity(getppid(), sizeof launchers, &launchers) == 0 && CPU_COUNT(&launchers) > AvailableCores())
    sched_setaffinity(0, sizeof launchers, &launchers);
}

void RunOnRanks(const RankOptions& options, const std::string& group, const std::function<void(const Ranks&)>& body) {
  const std::shared_ptr<Transport> transport = JoinLaunched(options, group);
  const Ranks ranks(transport);
  if (!transport) return body(ranks);
  if (!ranks.IsLeader()) SetVerbosity(-1);
  try {
    body(ranks);
  } catch (const SharedError& error) {
    // The launcher kills all ranks once one has failed, so the message comes before any of them ends.
    if (ranks.IsLeader()) WriteLog("ERROR", error.what());
    transport->Leave();
    std::_Exit(error.is_usage ? 2 : 1);
  } catch (const std::exception& error) {
    WriteLog("ERROR", Format("{}: {}", ranks.Name(ranks.Rank()), error.what()));
    transport->Abort();
  }
  transport->Leave();
}

}  // namespace timbre
