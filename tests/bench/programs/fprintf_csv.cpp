// fprintf_csv FROM TO: loads an API trace, and times writing its rows again in the obvious way.
#include <cinttypes>
#include <set>
#include <string>
#include <vector>

#include "stopwatch.h"

struct Row {
  const char *domain, *function;
  uint64_t process, thread, correlation, start, end;
};

int main(int argc, char** argv) {
  FILE* from = argc == 3 ? fopen(argv[1], "r") : nullptr;
  char header[256], line[512], domain[128], function[128];
  if (!from || !fgets(header, sizeof header, from)) return 1;
  std::set<std::string> names;
  std::vector<Row> rows;
  for (Row row; fgets(line, sizeof line, from); rows.push_back(row)) {
    if (sscanf(line, "\"%127[^\"]\",\"%127[^\"]\",%" SCNu64 ",%" SCNu64 ",%" SCNu64 ",%" SCNu64 ",%" SCNu64,
               domain, function, &row.process, &row.thread, &row.correlation, &row.start, &row.end) != 7)
      return 1;
    row.domain = names.insert(domain).first->c_str();
    row.function = names.insert(function).first->c_str();
  }

  const Stopwatch stopwatch(CLOCK_PROCESS_CPUTIME_ID);
  FILE* to = fopen(argv[2], "w");
  if (!to) return 1;
  static char buffer[256 << 10];  // as large as ours
  setvbuf(to, buffer, _IOFBF, sizeof buffer);
  fputs(header, to);
  for (const Row& row : rows) {
    fprintf(to, "\"%s\",\"%s\",%" PRIu64 ",%" PRIu64 ",%" PRIu64 ",%" PRIu64 ",%" PRIu64 "\n", row.domain,
            row.function, row.process, row.thread, row.correlation, row.start, row.end);
  }
  if (fclose(to) != 0) return 1;
  stopwatch.per(long(rows.size())).print();
}
