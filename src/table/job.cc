#include "table/job.h"

#include "base/log.h"

namespace timbre {

void JobOptions::Register(Options& options) {
  options.Add("skip-bad", &skip_bad, "Name bad items and go on without them");
  options.Add("max-bad-fraction", &max_bad_fraction, "Fail all the same if more than this share is bad", {0, 1});
  options.Add("bad-list", &bad_list, "File for the key and the cause of each skipped item");
}

TableJob::TableJob(JobOptions options, const Rspecifier& input, int64_t expected_items)
    : options_(std::move(options)),
      input_name_(input.rxfilename == "-" ? "standard input" : input.rxfilename),
      bad_list_(options_.bad_list.empty()
                    ? nullptr
                    : std::make_unique<Output>(options_.bad_list, FileKind{"a list of bad items", R"(\S+ .*: ".*: )"})),
      progress_(expected_items),
      pool_(PoolThreads(options_.num_threads)) {
  options_.skip_bad |= input.permissive;
}

void TableJob::Add(std::string key, std::string where, OrderedPool::Work work) {
  pool_.Submit(
      [this, key = std::move(key), where = std::move(where), work = std::move(work)]() -> OrderedPool::Delivery {
        try {
          return [this, key, deliver = work()] {
            deliver();
            if (Verbosity() > 0) Log("done: {}", key);
            CountDone();
          };
        } catch (const Error& error) {
          return [this, key, message = Format("{}: {}: {}", where, Quote(key), error.what()),
                  is_too_few = dynamic_cast<const InsufficientDataError*>(&error) != nullptr] {
            MarkBad(key, message, is_too_few);
          };
        }
      });
}

void TableJob::MarkBad(const std::string& key, const std::string& message, bool is_too_few) {
  if (bad_list_) bad_list_->Write(Format("{} {}\n", key, message));
  if (!options_.skip_bad) {
    if (bad_list_) bad_list_->Commit();
    const std::string text = message + " (--skip-bad=true goes on without bad items)";
    is_too_few ? throw InsufficientDataError("{}", text) : throw Error("{}", text);
  }
  Warn("skipped {}", message);
  ++num_bad_;
}

void TableJob::Finish() {
  pool_.DeliverAll();
  if (bad_list_) bad_list_->Commit();
  const int64_t total = num_done_ + num_bad_;
  if (total == 0) throw Error("{} is empty: it holds no items", Quote(input_name_));
  if (num_done_ == 0) throw Error("all {} items are bad", total);
  if (static_cast<double>(num_bad_) / total > options_.max_bad_fraction) {
    throw Error("{} of {} items are bad, more than --max-bad-fraction={} allows", num_bad_, total,
                options_.max_bad_fraction);
  }
  Log("{} done{}", num_done_, num_bad_ > 0 ? Format(", {} skipped", num_bad_) : "");
}

}  // namespace timbre
