// Every flag and variable of rocprofv3 and rocprof: each changes the run, has nothing to do, or is refused.
import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { applyJob, readJobs } from '../../../src/cli/flags/input/jobs';
import { defineCommand, parseCommandLine } from '../../../src/cli/flags/options';
import { variablesOf } from '../../../src/cli/flags/variables';
import { definitionOf, SUBCOMMANDS } from '../../../src/cli/subcommands';
import { projectRoot } from '../../setup/cache.mjs';
import { tempFolder } from '../../support/temp';

const parse = (flags: string, environment = {}) =>
  parseCommandLine([...flags.split(' ').filter(Boolean), '--', './app'], environment);
const flags = (text: string) => text.trim().split(/\s+(?=-)/);

const WORKING = flags(`
  --hip-runtime-trace --hip-compiler-trace --hsa-core-trace --hsa-amd-trace --hsa-image-trace
  --hsa-finalizer-trace --marker-trace --kernel-trace --memory-copy-trace --memory-allocation-trace
  --scratch-memory-trace --rccl-trace --rocdecode-trace --rocjpeg-trace --kokkos-trace --ompt-trace
  --ompt-trace thread task -s --sys-trace -r no --runtime-trace no --hip-trace --hsa-trace
  -o x --output-file x -d x --output-directory x -f json --output-format OTF2 --output-config
  --log-level info --stats -S --summary -D --summary-per-domain --summary-groups A B
  --summary-output-file x -u sec --summary-units sec -M --mangled-kernels -T --truncate-kernels
  --kernel-rename -P 1:2:3 --collection-period 1:2:3 4:5:6 --selected-regions --selected-regions-ref-count
  --group-by-queue -A absolute --agent-index type-relative --minimum-output-data 4 --preload a.so --echo
  --kernel-include-regex a --kernel-exclude-regex a --kernel-iteration-range 1-2 --profile-mpi-ranks 0-3,8
  --mpi-world-rank-variable R --mpi-world-size-variable S
  --roctx-trace --basenames on --roctx-rename --trace-period 1s:2s:3s --trace-start off`);

const IDLE = flags(`
  --perfetto-backend inprocess --perfetto-buffer-size 1024 --perfetto-buffer-fill-policy ring_buffer
  --perfetto-shmem-size-hint 64 --disable-signal-handlers --process-sync --rocm-root /opt/rocm
  --sdk-soversion 1 --sdk-version 1.0.0 --readlink --realpath --suppress-marker-preload --timestamp on`);

const REFUSED_SWITCHES = flags(`
  -L --list-avail --pc-sampling-beta-enabled --att --advanced-thread-trace --att-serialize-all
  --att-no-intercept --att-perfcounter-target-only --att-no-detail --spm-beta-enabled
  --kernel-replay-beta-enabled --attach-children --attach-sync-output --hip-graph-trace --hip-event-trace
  --rocshmem-trace --hipfile-trace --kfd-trace --kfd-page-migration-trace --kfd-page-mapping-trace
  --kfd-queue-trace --kfd-dropped-events-trace --complete-isa-decode --list-checks --run-smoke-test --verbose`);

const REFUSED = flags(`
  --pmc --pmc SQ_WAVES GRBM_COUNT -E c.yaml --extra-counters c.yaml --pc-sampling-unit time
  --pc-sampling-method host_trap --pc-sampling-interval 1 --att-library-path a --att-target-cu 1
  --att-simd-select 0xF --att-buffer-size 1 --att-shader-engine-mask 1 --att-perfcounters A
  --att-perfcounter-ctrl 1 --att-activity 1 --att-gpu-index 0 --att-consecutive-kernels 2
  --att-resource-mode a --spm A --spm-sample-interval 1 --spm-sample-interval-unit a --replay-mode kernel
  -p 1 --pid 1 --attach 1 --attach-duration-msec 5 --benchmark-mode a --perfetto-backend system
  --format json --output a --only a --skip a`);

describe('a flag', () => {
  test.each(WORKING)('%s changes the run', (flag) => {
    expect(parse(flag)).not.toEqual(parse(''));
  });

  test('--collection-period-unit scales the periods', () => {
    expect(parse('-P 1000:2000:3 --collection-period-unit msec')).toEqual(parse('-P 1:2:3'));
  });

  test('--flush-rate takes a time', () => {
    expect(parse('--flush-rate 10ms').sources).toEqual(parse('').sources);
    expect(() => parse('--flush-rate soon')).toThrow('soon');
  });

  test.each(IDLE)('%s has nothing to do', (flag) => {
    expect(parse(flag)).toEqual(parse(''));
  });

  test.each([...REFUSED, ...REFUSED_SWITCHES])('%s is refused by name, with a reason', (flag) => {
    const name = { '-L': '--list-avail', '-E': '--extra-counters', '-p': '--pid' }[flag.slice(0, 2)];
    expect(() => parse(flag)).toThrow(
      new RegExp(`^${name ?? flag.split(' ')[0]}( system)? is refused: .{30}`),
    );
  });

  test.each(REFUSED_SWITCHES)('%s can be turned off', (flag) => {
    expect(parse(`${flag} ${flag} no`)).toEqual(parse(''));
  });

  test.each([
    ...'y YES t True oN 1'.split(' ').map((word) => [`--stats=${word}`, '--stats']),
    ...'N no F false OFF 0'.split(' ').map((word) => [`--stats --stats ${word}`, '']),
    ['-o a -o b', '-o b'],
    ['-d=a=b -f=json -S=no', '-d a=b -f json'],
    ['-f csv -f json', '-f csv json'],
    ['--roctx-trace', '--marker-trace'],
    ['-s --roctx-trace=no', '-s --marker-trace=no'],
    ['--basenames on', '-T'],
    ['-T --basenames off', ''],
  ])('"%s" is "%s"', (spelt, plain) => {
    expect(parse(spelt)).toEqual(parse(plain));
  });

  test.each(['-d -S', '-o --stats', '--rocm-root --stats', '--api-include-regex --stats'])(
    '"%s" lacks a value',
    (flags) => {
      expect(() => parse(flags)).toThrow('looks like a flag');
    },
  );
});

test('a job that has a flag as its key gives the same run', () => {
  const own = flags(`--runtime-init-trace --code-object-trace --capture-range step:3-5 --api-include-regex a
    --api-exclude-regex a --session a --max-capture-size 64M`);
  const long = [...WORKING, ...IDLE, ...own].filter((flag) => flag.startsWith('--'));
  const jobs = long.map((flag) => {
    const [name, ...values] = flag.split(' ');
    return { [name.slice(2).replaceAll('-', '_')]: values.length > 1 ? values : (values[0] ?? true) };
  });
  const path = join(tempFolder(), 'jobs.json');
  writeFileSync(path, JSON.stringify({ jobs }));
  const runs = readJobs(path).map((job) =>
    parseCommandLine(['--', './app'], {}, (parser) => applyJob(job, parser)),
  );
  expect(runs).toEqual(long.map((flag) => parse(flag)));
});

describe('a variable', () => {
  const EQUIVALENTS = [
    ['HIP_RUNTIME_API_TRACE=1', '--hip-runtime-trace'],
    ['HIP_COMPILER_API_TRACE=ON', '--hip-compiler-trace'],
    ['HSA_CORE_API_TRACE=true', '--hsa-core-trace'],
    ['HSA_AMD_EXT_API_TRACE=1', '--hsa-amd-trace'],
    ['HSA_IMAGE_EXT_API_TRACE=1', '--hsa-image-trace'],
    ['HSA_FINALIZER_EXT_API_TRACE=1', '--hsa-finalizer-trace'],
    ['MARKER_API_TRACE=1', '--marker-trace'],
    ['KERNEL_TRACE=1', '--kernel-trace'],
    ['KERNEL_TRACE=0', '-r --kernel-trace=no'],
    ['KERNEL_TRACE=', ''],
    ['MEMORY_COPY_TRACE=1', '--memory-copy-trace'],
    ['MEMORY_ALLOCATION_TRACE=1', '--memory-allocation-trace'],
    ['SCRATCH_MEMORY_TRACE=1', '--scratch-memory-trace'],
    ['RCCL_API_TRACE=1', '--rccl-trace'],
    ['ROCDECODE_API_TRACE=1', '--rocdecode-trace'],
    ['ROCJPEG_API_TRACE=1', '--rocjpeg-trace'],
    ['OUTPUT_FILE_NAME=x', '-o x'],
    ['OMPT_TRACE=task,sync', '--ompt-trace task sync'],
    ['OMPT_TRACE=0', '-r --ompt-trace=no'],
    ['OUTPUT_PATH=x', '-d x'],
    ['OUTPUT_FORMAT=JSON, otf2;', '-f json otf2 csv capture'],
    ['OUTPUT_CONFIG_FILE=1', '--output-config'],
    ['TMPDIR=x', '--tmp-dir x'],
    ['LOG_LEVEL=fatal', '--log-level fatal'],
    ['LOG_LEVEL=INFO', '--log-level info'],
    ['STATS=1', '--stats'],
    ['STATS_SUMMARY=1', '-S'],
    ['STATS_SUMMARY_PER_DOMAIN=1', '-D'],
    ['STATS_SUMMARY_GROUPS=A|B##@@##C', '--summary-groups A|B C'],
    ['STATS_SUMMARY_OUTPUT=stdout', '--summary-output-file stdout'],
    ['STATS_SUMMARY_UNITS=msec', '-u msec'],
    ['DEMANGLE_KERNELS=0', '-M'],
    ['DEMANGLE_KERNELS=1', ''],
    ['TRUNCATE_KERNELS=1', '-T'],
    ['KERNEL_RENAME=1', '--kernel-rename'],
    ['COLLECTION_PERIOD=1000000000:2000000000:3;0:500000000:1', '-P 1:2:3 0:0.5:1'],
    ['SELECTED_REGIONS=1', '--selected-regions'],
    ['GROUP_BY_QUEUE=1', '--group-by-queue'],
    ['AGENT_INDEX=absolute', '-A absolute'],
    ['PERFETTO_BACKEND=inprocess', ''],
    ['PERFETTO_BUFFER_SIZE_KB=8', ''],
    ['PERFETTO_BUFFER_FILL_POLICY=discard', ''],
    ['PERFETTO_SHMEM_SIZE_HINT_KB=8', ''],
    ['MINIMUM_OUTPUT_BYTES=2048', '--minimum-output-data 2'],
    ['SIGNAL_HANDLERS=0', ''],
    ['PRELOAD=a.so:b.so', '--preload a.so b.so'],
    ['MPI_RANKS=0-3,8', '--profile-mpi-ranks 0-3,8'],
  ];
  const setting = (text: string) => Object.fromEntries([`ROCPROF_${text}`.split('=')]);

  test.each(EQUIVALENTS)('ROCPROF_%s is "%s"', (variable, flags) => {
    expect(parse('', setting(variable))).toEqual(parse(flags));
  });

  test.each([
    ['STATS=0', '--stats', '--stats'],
    ['STATS=1', '--stats=no', '--stats'],
    ['KERNEL_TRACE=0', '-s', '-s'],
    ['KERNEL_TRACE=1', '--hip-trace', '--hip-trace --kernel-trace'],
    ['OUTPUT_PATH=a', '-d b', '-d b'],
    ['AGENT_INDEX=absolute', '-A relative', ''],
    ['OUTPUT_FORMAT=json', '-f otf2', '-f otf2 json'],
    ['COLLECTION_PERIOD=5:5:5', '-P 1:2:3', '-P 1:2:3'],
  ])('ROCPROF_%s with "%s" is "%s"', (variable, flags, result) => {
    expect(parse(flags, setting(variable))).toEqual(parse(result));
  });

  test.each([
    ['STATS=maybe', 'yes or no'],
    ['OUTPUT_FORMAT=xml', 'Choose from csv'],
    ['AGENT_INDEX=x', 'absolute, relative'],
    ['COLLECTION_PERIOD=1:2', 'is invalid'],
    ['MINIMUM_OUTPUT_BYTES=1k', 'whole number'],
    ['PERFETTO_BACKEND=system', 'is refused'],
    ['COLLECTION_PERIOD_TESTING=maybe', 'yes or no'],
  ])('ROCPROF_%s is an error that names it', (variable, cause) => {
    expect(() => parse('', setting(variable))).toThrow(
      new RegExp(`^ROCPROF_${variable.split('=')[0]}.*${cause}`),
    );
  });
});

test('the manual has every subcommand, flag and variable', async () => {
  const docs = join(projectRoot, 'docs');
  const pages = readdirSync(docs).filter((name) => name.endsWith('.md'));
  const manual = pages.map((name) => readFileSync(join(docs, name), 'utf8')).join('\n');
  const commands = [defineCommand(), ...(await Promise.all(SUBCOMMANDS.map(definitionOf)))];
  const names = [
    ...commands.flatMap((command) => [
      command.name(),
      ...command.options.flatMap(({ short, long }) => [short ?? long, long]),
    ]),
    ...variablesOf(defineCommand()).map(([, { name }]) => name),
  ];
  expect(names.filter((name) => !new RegExp(`(?<![\\w-])${name}(?![\\w-])`).test(manual))).toEqual([]);
});
