#include "recipe/step_options.h"

namespace timbre::recipe {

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

}  // namespace timbre::recipe
