#include "recipe/step.h"

#include <fcntl.h>

#include <boost/scope/scope_exit.hpp>
#include <chrono>
#include <fstream>
#include <iostream>
#include <set>

#include "base/file_report.h"
#include "base/log.h"
#include "base/output.h"
#include "base/progress.h"
#include "recipe/earlier_outputs.h"
#include "recipe/guarded_command.h"
#include "recipe/shell_record.h"
#include "recipe/step_files.h"
#include "recipe/verdict.h"
#include "table/specifier.h"

namespace timbre::recipe {

namespace {

// The exit status of a check whose answer is no.
constexpr int kAnswerNo = 3;
// The exit status of a resume check if the work is complete, though nothing is left to resume from.
constexpr int kAnswerComplete = 4;

// Indexes words by option name, so that the last value of a repeated option wins.
Settings EffectiveOptions(const std::vector<std::string>& words) {
  Settings effect;
  for (const std::string& word : words) effect[word.starts_with("--") ? word.substr(0, word.find('=')) : word] = word;
  return effect;
}

bool OverlapsAny(const std::vector<std::string>& written, const std::string& name) {
  return std::ranges::any_of(written,
                             [&](const std::string& other) { return IsWithin(name, other) || IsWithin(other, name); });
}

class Step {
 public:
  Step(const StepOptions& options, std::string name, std::vector<std::string> command)
      : options_(options), work_(options.work_dir), name_(std::move(name)), command_(std::move(command)) {
    for (const std::string& path : options.inputs) inputs_.push_back(work_.NameOf(path));
    for (const std::string& path : options.outputs) outputs_.push_back(work_.NameOf(path));
    if (!options.stdout_path.empty()) outputs_.push_back(work_.NameOf(options.stdout_path));
    if (!options.resume_dir.empty()) resume_dir_ = work_.NameOf(options.resume_dir);
    words_ = SignificantWords(command_);
    if (!words_.empty()) words_[0] = DescribeProgram(work_, command_[0]);
    for (const std::string& input : inputs_) words_.push_back("--in=" + input);
    for (const std::string& output : outputs_) {
      words_.push_back("--out=" + output);
      if (IsWithin(work_.Root(), work_.PathOf(output)) ||
          std::ranges::any_of(inputs_, [&](const std::string& input) { return IsWithin(input, output); }))
        throw UsageError("--out={} holds an input or the work directory. Give the step a place of its own", output);
    }
  }

  int Check() {
    record_ = StepRecord::Read(StatePath(".step"));
    if (record_)
      return Verdict::Of(work_, *record_, record_->words, /*earlier=*/true).kind == Verdict::kUpToDate ? 0 : kAnswerNo;
    const std::optional<ShellRecord> old = ShellRecord::Read(work_, name_);
    return old && old->is_finished && old->changed_input.empty() ? 0 : kAnswerNo;
  }

  int DryRun() {
    const Verdict verdict = Decide();
    std::vector<std::string> pending = LinesOf(options_.pending_list);
    std::erase(pending, "");
    RequireInputs(pending);
    const std::string why = verdict.kind == Verdict::kUpToDate ? DependenceOn(pending) : verdict.why;
    if (why.empty()) return SayUpToDate();

    std::string text = Format("# {}: {}", name_, why);
    std::ranges::replace(text, '\n', ' ');
    const bool has_new_input =
        std::ranges::any_of(inputs_, [&](const std::string& input) { return OverlapsAny(pending, input); });
    if (HasWorkToResume() && (has_new_input || AskToResume(verdict) == kAnswerNo)) text += "\n" + SetAsideLine();
    if (const std::vector<std::string> folders = OutputFolders(); !folders.empty())
      text += "\nmkdir -p " + AsShellLine(folders);
    WriteWholeFile("-", Format("{}\n{}\n", text, ShellLine()));

    std::ofstream more(options_.pending_list, std::ios::app);
    for (const std::string& output : outputs_) more << output << "\n";
    more << resume_dir_ << "\n";
    for (const FileState& output : record_ ? record_->outputs : std::vector<FileState>()) more << output.path << "\n";
    // A step that has never run has no record, so its outputs are guessed from the command's words.
    for (const std::string& word : record_ ? std::vector<std::string>() : command_) {
      for (const std::string& path : PathsInWord(word)) {
        if (access(path.c_str(), F_OK) != 0) more << work_.NameOf(path) << "\n";
      }
    }
    return 0;
  }

  int Run() {
    MakeDirectories(work_.StepsDir());
    const Descriptor lock(open(StatePath(".lock").c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, DEFFILEMODE));
    if (!LockExclusive(lock.get())) throw Error("another run is at the step {}. Wait for it", name_);
    Verdict verdict = Decide();
    if (verdict.kind != Verdict::kUpToDate && options_.shared_lock >= 0) {
      if (!LockExclusive(options_.shared_lock))
        throw Error("another run is using what the step {} would write. Wait for it, or give another --work-dir",
                    name_);
      verdict = Decide();  // The run that held the lock may have done the step.
    }
    const boost::scope::scope_exit share([&] { LockShared(options_.shared_lock); });
    RequireInputs();
    if (verdict.kind == Verdict::kUpToDate) {
      SayUpToDate();
    } else {
      std::cerr << Format("{}: {}: {}\n  {}\n", ProgramName(), name_, verdict.why, ShellLine());
      Execute(verdict);
    }
    // Report the inputs to any enclosing step.
    for (const auto* files : {&record_->declared, &record_->inputs}) {
      for (const FileState& file : *files) ReportInput(work_.PathOf(file.path));
    }
    if (!record_->opaque_command.empty()) ReportCommand(record_->opaque_command);
    return record_->status.value_or(0);
  }

 private:
  fs::path StatePath(const std::string& ending) const { return work_.StepsDir() / (name_ + ending); }

  std::vector<std::string> SignificantWords(const std::vector<std::string>& words) const {
    std::vector<std::string> significant;
    for (const std::string& word : words) {
      const auto starts = [&](const std::string& start) { return word.starts_with(start); };
      if (!starts("--num-threads=") && std::ranges::none_of(options_.ignored, starts))
        significant.push_back(work_.WithoutRoot(word));
    }
    return significant;
  }

  std::vector<std::string> CommandWithLauncher() const {
    std::vector<std::string> words = options_.launcher;
    words.insert(words.end(), command_.begin(), command_.end());
    return words;
  }

  std::string ShellLine() const {
    return AsShellLine(CommandWithLauncher()) +
           (options_.stdout_path.empty() ? "" : " >" + AsShellLine({options_.stdout_path}));
  }

  // The shell equivalent of EarlierOutputs::SetAsideFolder, for dry runs.
  std::string SetAsideLine() const {
    const std::string old = work_.FreeOldName(resume_dir_);
    std::string line = Format("mv {}; mkdir {}", AsShellLine({resume_dir_, old}), AsShellLine({resume_dir_}));
    for (const std::string& input : inputs_) {
      if (IsWithin(input, resume_dir_)) line += "; cp " + AsShellLine({old + input.substr(resume_dir_.size()), input});
    }
    return line;
  }

  std::vector<std::string> OutputFolders() const {
    std::set<std::string> folders = {fs::path(options_.stdout_path).parent_path()};
    for (const fs::path output : options_.outputs) folders.insert(output.parent_path());
    folders.erase("");
    return {folders.begin(), folders.end()};
  }

  void RequireInputs(const std::vector<std::string>& pending = {}) const {
    for (const std::string& input : inputs_) {
      const bool may_be_missing = options_.earlier && !WorkDir::IsInside(input) && is_up_to_date_;
      if (!may_be_missing && !OverlapsAny(pending, input) && !fs::exists(work_.PathOf(input)))
        throw Error("{}: its input {} does not exist. Restore it, or correct the name", name_, Quote(input));
    }
  }

  int SayUpToDate() const {
    if (!options_.earlier && Verbosity() >= 0) std::cerr << Format("{}: {} is up to date\n", ProgramName(), name_);
    return record_->status.value_or(0);
  }

  // Names a file of this step that earlier steps of a dry run would write; empty if there is none.
  std::string DependenceOn(const std::vector<std::string>& pending) const {
    for (const auto* files : {&record_->declared, &record_->inputs, &record_->outputs}) {
      for (const FileState& file : *files) {
        if (OverlapsAny(pending, file.path)) return Format("if {} changes", file.path);
      }
    }
    return {};
  }

  // Decides whether the step must run, and loads `record_`.
  Verdict Decide() {
    record_ = StepRecord::Read(StatePath(".step"));
    if (record_ && record_->root != work_.Root() && !options_.dry_run) {
      for (const FileState& output : record_->outputs) {
        if (output.path.ends_with(".scp")) RepointIndex(work_.PathOf(output.path), record_->root, work_.Root());
      }
    }
    const std::optional<StepRecord> stored = record_;
    Verdict verdict = record_ ? Verdict::Of(work_, *record_, words_, options_.earlier) : DecideByShellRecord();
    if (options_.force && verdict.kind != Verdict::kUnfinished) verdict = {Verdict::kForced, "forced"};
    is_up_to_date_ = verdict.kind == Verdict::kUpToDate;
    if (is_up_to_date_ && !options_.dry_run) {
      record_->root = work_.Root();
      if (record_ != stored) record_->Write(StatePath(".step"));
    }
    return verdict;
  }

  // Converts a legacy record if its command and files are unchanged. A rerun would change results such as timings.
  Verdict DecideByShellRecord() {
    const std::optional<ShellRecord> old = ShellRecord::Read(work_, name_);
    if (!old) return {Verdict::kNew, "it has not run yet"};
    if (!old->changed_input.empty()) return {Verdict::kStale, Format("stale: {} changed", old->changed_input), true};
    std::vector<std::string> command = command_;
    command[0] = fs::path(command[0]).filename();
    const auto exists = [&](const std::string& name) { return fs::exists(work_.PathOf(name)); };
    if (!old->is_finished ||
        EffectiveOptions(SignificantWords(old->words)) != EffectiveOptions(SignificantWords(command)) ||
        !std::ranges::all_of(old->outputs, exists) || old->inputs.empty() || !inputs_.empty() ||
        std::ranges::any_of(command_, IsSpecifier))
      return {Verdict::kNew, "it was last run by an earlier release"};
    record_ = NewRecord();
    record_->status = 0;
    StepFiles(work_, command_, outputs_, resume_dir_).Fill({}, std::nullopt, *record_);
    for (const std::string& input : old->inputs) record_->inputs.push_back(work_.Describe(input));
    return {};
  }

  StepRecord NewRecord() const {
    StepRecord record{.root = work_.Root(), .words = words_};
    for (const std::string& input : inputs_) record.declared.push_back(work_.Describe(input, /*is_named=*/true));
    return record;
  }

  bool HasWorkToResume() const {
    return !resume_dir_.empty() &&
           std::ranges::any_of(FilesAtOrUnder(work_.PathOf(resume_dir_)), [&](const fs::path& file) {
             const std::string name = work_.NameOf(file);
             return std::ranges::count(inputs_, name.substr(0, name.rfind(".old-"))) == 0;
           });
  }

  // Returns 0 if the command can resume, and otherwise kAnswerNo or kAnswerComplete.
  int AskToResume(const Verdict& verdict) const {
    if (verdict.kind == Verdict::kForced || verdict.declared_input_changed) return kAnswerNo;
    if (options_.resume_check.empty()) return verdict.kind == Verdict::kStale ? kAnswerNo : 0;
    GuardedCommand check{.words = command_, .reports_dir = options_.dry_run ? "" : StatePath(".files")};
    check.words.push_back(options_.resume_check);
    const int status = check.Run();
    if (status != 0 && status != kAnswerNo && status != kAnswerComplete)
      throw Error("{} failed. Correct the cause above and run again", name_);
    return status;
  }

  void Execute(const Verdict& verdict) {
    // A resumed command does not reopen every file that it has read, so its file reports are kept.
    if (verdict.kind != Verdict::kUnfinished) fs::remove_all(StatePath(".files"));
    MakeDirectories(StatePath(".files"));
    const std::optional<StepRecord> last = std::exchange(record_, NewRecord());
    EarlierOutputs earlier(work_, last);
    const int answer = HasWorkToResume() ? AskToResume(verdict) : 0;
    if (answer == kAnswerNo) earlier.SetAsideFolder(resume_dir_, record_->declared);
    if (answer != kAnswerComplete && (verdict.kind != Verdict::kUnfinished || !options_.stdout_path.empty()))
      earlier.Clear(outputs_);
    record_->Write(StatePath(".step"));
    for (const std::string& folder : OutputFolders()) MakeDirectories(folder);

    const StepFiles files(work_, command_, outputs_, resume_dir_);
    const std::string log = work_.PathOf("log") / (name_ + ".log");
    const int status = answer == kAnswerComplete ? 0 : RunWithLog(log);
    earlier.Finish();
    const auto missing = std::ranges::find_if(
        options_.outputs, [&](const std::string& path) { return status == 0 && !fs::exists(path); });
    if ((status == 0 || status == options_.allowed_status) && missing == options_.outputs.end())
      record_->status = status;
    // The files are recorded after a failure too, so that the next run knows which it may clear.
    files.Fill(StatePath(".files"), last, *record_);
    record_->Write(StatePath(".step"));
    if (missing != options_.outputs.end()) throw Error("{} did not write its output {}", name_, Quote(*missing));
    if (!record_->status) {
      throw Error("{} failed with status {}, and its log is {}. Correct the cause and run again: finished work is kept",
                  name_, status, log);
    }
    for (const std::string& output : options_.outputs) {
      if (output.ends_with('/')) rmdir(output.c_str());  // Removes only an empty folder.
    }
    fs::remove_all(StatePath(".files"));
  }

  int RunWithLog(const std::string& log) const {
    MakeDirectories(work_.PathOf("log"));
    std::string line = ShellLine();
    std::ranges::replace(line, '\n', ' ');
    const auto now = std::chrono::floor<std::chrono::seconds>(std::chrono::system_clock::now());
    std::ofstream(log, std::ios::app) << std::format("# {}\n# Started at {:%F %T} UTC\n", line, now);
    std::optional<Output> output;
    if (!options_.stdout_path.empty()) output.emplace(options_.stdout_path);
    const Stopwatch clock;
    const int status = GuardedCommand{CommandWithLauncher(), output ? output->TemporaryPath() : "", log,
                                      StatePath(".files"), options_.stop_by_usr1}
                           .Run();
    std::ofstream(log, std::ios::app) << Format("# Ended with status {} after {:.1f} s\n", status, clock.Seconds());
    if (output && status == 0) output->Commit();
    return status;
  }

  const StepOptions& options_;
  WorkDir work_;
  std::string name_;
  std::vector<std::string> command_;
  // These three hold paths as WorkDir::NameOf gives them.
  std::vector<std::string> inputs_;
  std::vector<std::string> outputs_;
  std::string resume_dir_;
  std::vector<std::string> words_;
  std::optional<StepRecord> record_;
  bool is_up_to_date_ = false;
};

}  // namespace

void StepOptions::Register(Options& options) {
  options.AddRepeated("in", &inputs, "A file or folder that the command reads; may be repeated");
  options.AddRepeated("out", &outputs,
                      "A file that it writes, or with a last / a folder that it fills; may be repeated");
  options.Add("stdout", &stdout_path, "File for the command's standard output");
  options.Add("work-dir", &work_dir, "Where .state/ and log/ are");
  options.Add("force", &force, "Run a finished command again");
  options.Add("dry-run", &dry_run, "Print the command if it would run, and change nothing");
  options.Add("check", &check, "With no command: exit with 0 if the step is up to date, and otherwise with 3");
  options.AddRepeated("launcher", &launcher, "A word before the command that changes no result; may be repeated");
  options.AddRepeated("ignore", &ignored, "Words that start with this change no result; may be repeated");
  options.Add("resume", &resume_dir, "Folder from which the command goes on. It is set aside when it cannot");
  options.Add("resume-check", &resume_check, "Option with which the command exits with 3 if it cannot go on");
  options.Add("allow-status", &allowed_status, "An exit status that also counts as finished, and is passed on",
              {0, 125});
  options.Add("earlier", &earlier, "The step precedes those asked for: it says nothing unless it must run");
  options.Add("pending", &pending_list, "File in which dry runs tell later ones what they would write");
  options.Add("shared-lock", &shared_lock, "Descriptor of a shared lock, which is held alone while the command runs");
  options.Add("parent", &parent, "End the command when this process, the caller, dies");
  options.Add("stop-by-usr1", &stop_by_usr1, "Pass SIGTERM on as SIGUSR1, as mpirun needs");
}

int RunStep(const StepOptions& options, const std::string& name, const std::vector<std::string>& command) {
  if (options.check != command.empty()) throw UsageError("give a name, and then either -- and a command, or --check");
  if (name.empty() || name.starts_with('.') || name.find_first_of("/\n") != std::string::npos)
    throw UsageError("{} cannot name a step's files. Leave out any / and a first dot", Quote(name));
  if (options.parent > 0) DieWithParent(options.parent);
  if (name == "-" && !options.check)
    return GuardedCommand{.words = command, .stops_by_usr1 = options.stop_by_usr1}.Run();
  Step step(options, name, command);
  return options.check ? step.Check() : options.dry_run ? step.DryRun() : step.Run();
}

}  // namespace timbre::recipe
