// The interface to collective communication between ranks. All ranks must make the same calls in the same order.
#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <vector>

namespace timbre {

enum class ElementType { kFloat, kDouble, kHalf, kBFloat16 };

// A buffer whose values are to be replaced by their sums over the ranks.
struct ReduceBuffer {
  void* data = nullptr;
  int64_t count = 0;
  ElementType type = ElementType::kFloat;
};

// An asynchronous all-reduce: sums run while the caller computes. Every rank gets bit-identical results.
class AllReducer {
 public:
  virtual ~AllReducer() = default;

  // The buffer must not be touched until FinishSums.
  virtual void StartSum(ReduceBuffer summand) = 0;
  // Lets the pending sums make progress, without blocking.
  virtual void Advance() = 0;
  virtual void FinishSums() = 0;
};

// If a rank keeps the others waiting for longer than the timeout, the job ends with an error that names that rank.
class Transport : public AllReducer {
 public:
  virtual int Rank() const = 0;
  // The host of each rank.
  virtual const std::vector<std::string>& Hosts() const = 0;
  virtual double TimeoutSeconds() const = 0;

  // Copies rank 0's bytes to all ranks.
  virtual void Broadcast(std::span<std::byte> bytes) = 0;
  // Each rank's text, by rank.
  virtual std::vector<std::string> Gather(const std::string& text) = 0;
  // Waits, under the ranks' timeout, for work that depends on other ranks.
  virtual void Await(const std::function<bool()>& is_done) = 0;

  // Shuts down communication, once all ranks have called Leave.
  virtual void Leave() = 0;
  // Ends all ranks at once.
  [[noreturn]] virtual void Abort() = 0;
};

// The entry point of the MPI module. Ranks that give the same `group` work together.
using JoinFunction = Transport*(const std::string& group, double timeout_seconds);

}  // namespace timbre
