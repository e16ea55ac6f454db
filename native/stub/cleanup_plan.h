// What the CLI has asked the stub to do, should the CLI be interrupted or killed.
#pragma once

#include <string>
#include <vector>

namespace rocprof_ts {

struct CleanupPlan {
  // Says how to get the outputs after all.
  std::string message;
  // Whatever has a path that begins with one of these is half written.
  std::vector<std::string> drafts;

  void execute() const;
};

}  // namespace rocprof_ts
