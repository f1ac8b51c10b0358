// What carries bytes between the ranks of a job. All ranks make the same calls in the same order.
#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <vector>

namespace timbre {

enum class Number { kFloat, kDouble, kHalf, kBFloat16 };

// Memory whose values are to be replaced by their sums over the ranks.
struct Summand {
  void* data = nullptr;
  int64_t count = 0;
  Number type = Number::kFloat;
};

// Sums that go on while the caller computes. Each rank gets the same bits.
class Adder {
 public:
  virtual ~Adder() = default;

  // The memory must be left alone until FinishSums.
  virtual void StartSum(Summand summand) = 0;
  // Gives the sums some time, without waiting.
  virtual void Advance() = 0;
  virtual void FinishSums() = 0;
};

// A rank that keeps the others waiting for longer than the timeout ends the job, which names it.
class Transport : public Adder {
 public:
  virtual int Rank() const = 0;
  // The host of each rank.
  virtual const std::vector<std::string>& Hosts() const = 0;
  virtual double TimeoutSeconds() const = 0;

  // From rank 0.
  virtual void Broadcast(std::span<std::byte> bytes) = 0;
  // Each rank's text, by rank.
  virtual std::vector<std::string> Gather(const std::string& text) = 0;
  // Waits, under the same timeout, for work that other ranks have a part in.
  virtual void Await(const std::function<bool()>& is_done) = 0;

  // Ends this rank's part, once all have come here.
  virtual void Leave() = 0;
  // Ends all ranks at once.
  [[noreturn]] virtual void Abort() = 0;
};

// The entry of the MPI library. The ranks that give the same `group` work together.
using JoinFunction = Transport*(const std::string& group, double timeout_seconds);

}  // namespace timbre
