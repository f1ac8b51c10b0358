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

// The processes that work on one job, of which rank 0 leads. All call the same functions in the same order.
// A process that is alone is rank 0 of 1, and sends nothing.
class Ranks {
 public:
  Ranks() = default;
  explicit Ranks(std::shared_ptr<Transport> transport) : transport_(std::move(transport)) {}

  int Rank() const { return transport_ ? transport_->Rank() : 0; }
  int Size() const { return transport_ ? static_cast<int>(transport_->Hosts().size()) : 1; }
  bool Leads() const { return Rank() == 0; }
  int RankOnHost() const;
  // "rank 3 on node7".
  std::string Name(int rank) const;
  // "8 ranks on 2 hosts".
  std::string Describe() const;
  // Only if there are several ranks.
  Transport& Link() const { return *transport_; }

  // These give all ranks the value of rank 0.
  void ShareBytes(std::span<std::byte> bytes) const;
  template <class Value>
    requires std::is_trivially_copyable_v<Value>
  void Share(Value& value) const {
    ShareBytes(std::as_writable_bytes(std::span(&value, 1)));
  }
  template <class Container>
  void ShareAll(Container& values) const {
    size_t size = values.size();
    Share(size);
    values.resize(size);
    ShareBytes(std::as_writable_bytes(std::span(values)));
  }

  std::vector<std::string> Gather(const std::string& text) const;
  // The first rank whose text is not that of rank 0.
  std::optional<int> FirstToDiffer(const std::string& text) const;
  void Sum(std::span<double> values) const;

  // Calls `function`. If it throws an Error on any rank, this throws the first of them on all, as a SharedError.
  void Together(const std::function<void()>& function) const;
  // The same, for work that only rank 0 does.
  void OnLeader(const std::function<void()>& function) const;

  // This process's cores, divided among the ranks that may run on the same ones.
  int ShareOfCores() const;

 private:
  std::shared_ptr<Transport> transport_;
};

// An error that all ranks have, so that they can end in good order.
class SharedError : public Error {
 public:
  SharedError(const std::string& message, bool wrong_usage) : Error("{}", message), is_usage(wrong_usage) {}

  bool is_usage;
};

// Runs `body` on the ranks that mpirun or srun started with the same `group`, or else alone. Only rank 0 logs.
// An error on any rank ends them all.
void RunOnRanks(const RankOptions& options, const std::string& group, const std::function<void(const Ranks&)>& body);

}  // namespace timbre
