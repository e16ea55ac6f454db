// fprintf_csv FOLDER FILE...: loads API, kernel and copy traces, and times writing their rows again into
// FOLDER in the obvious way.
#include <filesystem>
#include <fstream>
#include <set>
#include <string>
#include <vector>

#include "stopwatch.h"

namespace {

// The cells of all rows, in order.
struct Table {
  std::filesystem::path name;
  std::string header;
  long rows = 0;
  std::vector<const char*> texts;
  std::vector<unsigned long> numbers;
};

Table load(const std::filesystem::path& path) {
  static std::set<std::string> names;
  Table table;
  table.name = path.filename();
  std::ifstream from(path);
  getline(from, table.header);
  for (std::string line; getline(from, line); table.rows++) {
    for (size_t at = 0, end; at < line.size(); at = end + 1) {
      if (line[at] == '"') {
        end = line.find('"', at + 1) + 1;
        table.texts.push_back(names.insert(line.substr(at + 1, end - at - 2)).first->c_str());
      } else {
        end = std::min(line.find(',', at), line.size());
        table.numbers.push_back(strtoul(&line[at], nullptr, 10));
      }
    }
  }
  return table;
}

void write_rows(const Table& table, FILE* to) {
  const char* const* t = table.texts.data();
  const unsigned long* n = table.numbers.data();
  if (table.header.find("Kernel_Name") != std::string::npos) {
    for (long row = 0; row < table.rows; row++, t += 3, n += 19) {
      fprintf(to,
              "\"%s\",\"%s\",%lu,%lu,%lu,%lu,%lu,\"%s\",%lu,%lu,%lu,%lu,%lu,%lu,%lu,%lu,%lu,%lu,%lu,%lu,%lu,%"
              "lu\n",
              t[0], t[1], n[0], n[1], n[2], n[3], n[4], t[2], n[5], n[6], n[7], n[8], n[9], n[10], n[11],
              n[12], n[13], n[14], n[15], n[16], n[17], n[18]);
    }
  } else if (table.header.find("Direction") != std::string::npos) {
    for (long row = 0; row < table.rows; row++, t += 4, n += 4)
      fprintf(to, "\"%s\",\"%s\",%lu,\"%s\",\"%s\",%lu,%lu,%lu\n", t[0], t[1], n[0], t[2], t[3], n[1], n[2],
              n[3]);
  } else {
    for (long row = 0; row < table.rows; row++, t += 2, n += 5)
      fprintf(to, "\"%s\",\"%s\",%lu,%lu,%lu,%lu,%lu\n", t[0], t[1], n[0], n[1], n[2], n[3], n[4]);
  }
}

}  // namespace

int main(int argc, char** argv) {
  std::vector<Table> tables;
  for (int index = 2; index < argc; index++) tables.push_back(load(argv[index]));

  const Stopwatch stopwatch(CLOCK_PROCESS_CPUTIME_ID);
  long rows = 0;
  for (const Table& table : tables) {
    FILE* to = fopen((argv[1] / table.name).c_str(), "w");
    if (!to) return 1;
    static char buffer[256 << 10];  // as large as ours
    setvbuf(to, buffer, _IOFBF, sizeof buffer);
    fprintf(to, "%s\n", table.header.c_str());
    write_rows(table, to);
    if (fclose(to) != 0) return 1;
    rows += table.rows;
  }
  stopwatch.per(rows).print();
}
