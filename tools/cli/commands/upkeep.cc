// The commands that look after an index's files.
#include "api/backup.h"
#include "api/check.h"
#include "api/index.h"
#include "api/purge.h"
#include "api/rollback.h"
#include "tools/cli/command.h"

namespace rankfold {
namespace {

void RunCheck(Call& call) { call.output.Print(Check(call.arguments[0], call.context)); }

void RunBackup(Call& call) {
  Index index(call.arguments[0]);
  call.output.Print(Backup(index, call.arguments[1], call.context));
}

void RunRollback(Call& call) {
  Index index(call.arguments[0]);
  call.output.Print(Rollback(index, call.context));
}

void RunPurge(Call& call) {
  Index index(call.arguments[0]);
  call.output.Print(Purge(index, call.context));
}

}  // namespace

CommandGroup UpkeepCommands() {
  return {
      "Upkeep",
      {
          Command({.name = "check",
                   .arguments = "INDEX",
                   .summary = "verify every file of an index",
                   .details = "If one is damaged, it says which and exits with 1.",
                   .examples = "check films"},
                  RunCheck),
          Command({.name = "backup",
                   .arguments = "INDEX DIR",
                   .summary = "copy an index, even while it is in use",
                   .details = "The copy is itself an index. Into an earlier backup, it copies only "
                              "what is new.",
                   .examples = "backup films backups/films"},
                  RunBackup),
          Command({.name = "rollback",
                   .arguments = "INDEX",
                   .summary = "go back to the model before the last build",
                   .details = "The data stays as it is, and all of it still counts.",
                   .examples = "rollback films"},
                  RunRollback),
          Command({.name = "purge",
                   .arguments = "INDEX",
                   .summary = "erase from the files what was deleted or overwritten",
                   .details = "The model is built anew, and older ones are dropped.",
                   .examples = "purge films"},
                  RunPurge),
      }};
}

}  // namespace rankfold
