import { test } from 'vitest';
import { expectQuickRun } from '../bench/quick.js';

test.each([
  ['instructions', 'the first release'],
  ['backlogs', 'untraced', 'with nothing waiting'],
  ['calls', 'two `rdtsc`', 'LTTng-UST', 'uftrace'],
  ['idle', '`hipGetDevice`, paused'],
  ['mpi', '`MPI_Allreduce`, for each call', '`MPI_Allreduce`, without `--mpi-trace`'],
  ['launches', 'a bare intercept queue', '100,000 dispatches'],
  ['stacks', 'libunwind, for the native addresses alone', 'the limit'],
  ['release', 'the first release', '`report`, 2,000 records'],
  ['pytorch', '`JSON.parse`', 'the limit'],
  ['peaks', 'Peak memory of `diff`, 3,000 processes'],
  ['floors', 'C++ `fprintf`', 'the same rows from C++'],
  ['memory', '1 million calls'],
  ['loop', 'only having the GPU stamp', '1% of a core'],
  ['scaling', 'Ten times the processes', 'of 32 ranks'],
  ['job', '128 ranks', 'the limit'],
])('the benchmark measures %s beside its peers', expectQuickRun);
