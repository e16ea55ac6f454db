#include "stub/cleanup_plan.h"

#include <cstdio>
#include <filesystem>

namespace rocprof_ts {

void CleanupPlan::execute() const {
  namespace fs = std::filesystem;
  std::error_code ignored;
  for (const fs::path draft : drafts) {
    std::vector<fs::path> leftovers;
    for (const fs::directory_entry& entry : fs::directory_iterator(draft.parent_path(), ignored)) {
      if (entry.path().filename().string().rfind(draft.filename().string(), 0) == 0)
        leftovers.push_back(entry);
    }
    for (const fs::path& leftover : leftovers) fs::remove_all(leftover, ignored);
  }
  fputs(message.c_str(), stderr);
}

}  // namespace rocprof_ts
