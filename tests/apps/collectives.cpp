// Calls RCCL's collectives, and prints each call as a line: its process, its name and its arguments.
//   collectives GPUS    all ranks in this process
//   collectives forked  two processes with a GPU each, joined by an id as PyTorch's are
#include <rccl/rccl.h>
#include <sys/wait.h>

#include <cstring>
#include <string>
#include <vector>

#include "check.h"

// Empty where the trace shows something other than a number that was passed.
template <class T>
static std::string shown(T value) {
  if constexpr (std::is_class_v<T>)
    return "";
  else
    return std::to_string(uint64_t(value));
}

template <class... Parameters, class... Arguments>
static void call(const char* name, ncclResult_t (*function)(Parameters...), Arguments... arguments) {
  std::string line = std::to_string(getpid()) + "\t" + name;
  ((line += "\t" + shown(Parameters(arguments))), ...);
  puts(line.c_str());
  fflush(stdout);
  OK(function(arguments...));
}
#define CALL(function, ...) call(#function, function, ##__VA_ARGS__)

struct Rank {
  int number;
  ncclComm_t comm;
  hipStream_t stream;
  void *in, *out;
};

static Rank rank_on_gpu(int gpu, ncclComm_t comm) {
  Rank rank{gpu, comm};
  OK(hipSetDevice(gpu));
  OK(hipStreamCreate(&rank.stream));
  for (void** buffer : {&rank.in, &rank.out}) OK(hipMalloc(buffer, 1 << 20));
  return rank;
}

// One thread can only drive several ranks in a group.
template <class Step>
static void together(const std::vector<Rank>& ranks, Step step) {
  if (ranks.size() > 1) CALL(ncclGroupStart);
  for (const Rank& rank : ranks) step(rank);
  if (ranks.size() > 1) CALL(ncclGroupEnd);
}

static void communicate(const std::vector<Rank>& ranks, int world) {
  const int last = world - 1;
  for (ncclDataType_t type : {ncclFloat32, ncclFloat8e4m3, ncclFloat8e5m2})
    together(ranks,
             [&](Rank r) { CALL(ncclAllReduce, r.in, r.out, 1000 + type, type, ncclSum, r.comm, r.stream); });
  together(ranks, [&](Rank r) { CALL(ncclBroadcast, r.in, r.out, 2000, ncclInt8, last, r.comm, r.stream); });
  together(ranks,
           [&](Rank r) { CALL(ncclReduce, r.in, r.out, 3000, ncclInt64, ncclMax, last, r.comm, r.stream); });
  together(ranks, [&](Rank r) { CALL(ncclAllGather, r.in, r.out, 4000, ncclFloat16, r.comm, r.stream); });
  together(ranks, [&](Rank r) {
    CALL(ncclReduceScatter, r.in, r.out, 5000, ncclFloat64, ncclAvg, r.comm, r.stream);
  });
  together(ranks, [&](Rank r) { CALL(ncclAllToAll, r.in, r.out, 6000, ncclBfloat16, r.comm, r.stream); });
  CALL(ncclGroupStart);
  for (const Rank& r : ranks) {
    CALL(ncclSend, r.in, 7000, ncclUint32, last - r.number, r.comm, r.stream);
    CALL(ncclRecv, r.out, 7000, ncclUint32, last - r.number, r.comm, r.stream);
  }
  CALL(ncclGroupEnd);
  for (const Rank& rank : ranks) OK(hipStreamSynchronize(rank.stream));
  for (const Rank& rank : ranks) CALL(ncclCommDestroy, rank.comm);
}

static void in_one_process(int gpus) {
  std::vector<ncclComm_t> comms(gpus);
  CALL(ncclCommInitAll, comms.data(), gpus, nullptr);
  std::vector<Rank> ranks;
  for (int gpu = 0; gpu < gpus; gpu++) ranks.push_back(rank_on_gpu(gpu, comms[gpu]));
  communicate(ranks, gpus);
}

static void in_two_processes() {
  int ends[2];
  OK(pipe(ends));
  const int rank = fork() == 0;
  close(ends[rank]);
  OK(hipSetDevice(rank));
  ncclUniqueId id;
  if (rank == 0) CALL(ncclGetUniqueId, &id);
  EXPECT((rank ? read(ends[0], &id, sizeof id) : write(ends[1], &id, sizeof id)) == sizeof id);
  ncclComm_t comm;
  CALL(ncclCommInitRank, &comm, 2, id, rank);
  communicate({rank_on_gpu(rank, comm)}, 2);
  int status;
  if (rank == 0) EXPECT(wait(&status) > 0 && status == 0);
}

int main(int, char** words) {
  if (strcmp(words[1], "forked") == 0)
    in_two_processes();
  else
    in_one_process(atoi(words[1]));
}
