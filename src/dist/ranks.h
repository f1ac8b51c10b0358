#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <type_traits>
#include <vector>

#include "base/options.h"
#include "dist/transport.h"

namespace timbre {

struct RankOptions {
  bool join = true;
  double timeout_seconds = 600;

  void Register(Options& options);
};

// The processes of one distributed job, and their collective operations, which all must call in the same order. Rank 0
// is the leader. A single process is rank 0 of 1, and sends nothing.
class Ranks {
 public:
  Ranks() = default;
  explicit Ranks(std::shared_ptr<Transport> transport) : transport_(std::move(transport)) {}

  int Rank() const { return transport_ ? transport_->Rank() : 0; }
  int Size() const { return transport_ ? static_cast<int>(transport_->Hosts().size()) : 1; }
  bool IsLeader() const { return Rank() == 0; }
  int RankOnHost() const;
  // For example, "rank 3 on node7".
  std::string Name(int rank) const;
  // For example, "8 ranks on 2 hosts".
  std::string Describe() const;
  // Requires more than one rank.
  Transport& GetTransport() const { return *transport_; }

  // The broadcasts give all ranks the value of rank 0.
  void BroadcastBytes(std::span<std::byte> bytes) const;
  template <class Value>
    requires std::is_trivially_copyable_v<Value>
  void Broadcast(Value& value) const {
    BroadcastBytes(std::as_writable_bytes(std::span(&value, 1)));
  }
  template <class Container>
  void BroadcastContainer(Container& values) const {
    size_t size = values.size();
    Broadcast(size);
    values.resize(size);
    BroadcastBytes(std::as_writable_bytes(std::span(values)));
  }

  std::vector<std::string> Gather(const std::string& text) const;
  // The first rank whose text differs from rank 0's, if any.
  std::optional<int> FirstToDiffer(const std::string& text) const;
  void Sum(std::span<double> values) const;

  // Calls `function`. If it throws an Error on any rank, all ranks throw the lowest rank's error as a SharedError.
  void RunAndShareErrors(const std::function<void()>& function) const;
  // Like RunAndShareErrors, but only rank 0 calls `function`.
  void OnLeader(const std::function<void()>& function) const;

  // This process's cores, divided among the ranks that may run on the same ones.
  int ShareOfCores() const;

 private:
  std::shared_ptr<Transport> transport_;
};

// Whether mpirun, Slurm or a recipe's launcher started this process.
bool IsLaunched();

// By default mpirun binds each rank to one core, which would starve its GPU. This gives such a rank the cores that
// mpirun has. Any wider binding is the user's, and stays.
void UnbindFromOneCore();

// An error that all ranks throw together, so that they can shut down cleanly.
class SharedError : public Error {
 public:
  using Error::Error;

  bool is_usage = false;
};

// Runs `body` on the ranks that mpirun or srun started with the same `group`, or else alone. Only rank 0 logs.
// An error on any rank ends them all.
void RunOnRanks(const RankOptions& options, const std::string& group, const std::function<void(const Ranks&)>& body);

}  // namespace timbre
