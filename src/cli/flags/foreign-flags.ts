// The flags of rocprofv3 and rocprof that are not ours: aliases of ours, those that we ignore, and those that we
// refuse.
import { type Command, Option } from 'commander';
import { UsageError } from '../../base/errors';
import { addFlags, type Flag, parsePath, parseWholeNumber, switchOption } from './flags';

const OTHER_NAMES = { '--roctx-trace': '--marker-trace', '--basenames': '--truncate-kernels' };

const UNBUFFERED = 'Perfetto files are streamed, with no buffer to overflow';
const OWN_TRACER = "none of AMD's profiler libraries is used";

function idle(spelling: string, why: string, rest?: Partial<Flag>): Flag {
  return { spelling, help: `nothing to do: ${why}`, hidden: true, ...rest };
}

const IDLE_FLAGS: readonly Flag[] = [
  idle('--perfetto-backend <backend>', 'inprocess is the only one', {
    choices: ['inprocess', 'system'],
    variable: { name: 'PERFETTO_BACKEND' },
  }),
  idle('--perfetto-buffer-size <KB>', UNBUFFERED, {
    parse: parseWholeNumber,
    variable: { name: 'PERFETTO_BUFFER_SIZE_KB' },
  }),
  idle('--perfetto-shmem-size-hint <KB>', UNBUFFERED, {
    parse: parseWholeNumber,
    variable: { name: 'PERFETTO_SHMEM_SIZE_HINT_KB' },
  }),
  idle('--perfetto-buffer-fill-policy <policy>', UNBUFFERED, {
    choices: ['discard', 'ring_buffer'],
    variable: { name: 'PERFETTO_BUFFER_FILL_POLICY' },
  }),
  idle('--disable-signal-handlers', 'the tracer installs none', {
    variable: { name: 'SIGNAL_HANDLERS', inverted: true },
  }),
  idle('--process-sync', "a process's records outlive it"),
  idle('--timestamp', "kernels' times are always written"),
  ...['--rocm-root <folder>', '--sdk-soversion <N>', '--sdk-version <X.Y.Z>'].map((spelling) =>
    idle(spelling, OWN_TRACER, { parse: parsePath }),
  ),
  ...['--readlink', '--realpath', '--suppress-marker-preload'].map((spelling) => idle(spelling, OWN_TRACER)),
];

interface Refusal {
  readonly reason: string;
  /** Refused only when on. */
  readonly switches?: readonly string[];
  /** Refused whatever follows, unless one of `masters` is turned off. */
  readonly others?: readonly string[];
  /** The switches that turn the feature on. Without them, the other flags have no effect. */
  readonly masters?: readonly string[];
}

const notTraced = (what: string): string => `rocprof-ts does not ${what}. Use rocprofv3 for that.`;
const prefixed = (prefix: string, names: string): string[] => names.split(' ').map((name) => prefix + name);

const REFUSALS: readonly Refusal[] = [
  {
    reason: notTraced('collect hardware counters'),
    switches: ['-L, --list-avail', '--spm-beta-enabled', '--kernel-replay-beta-enabled'],
    others: [
      '-E, --extra-counters',
      ...prefixed('--', 'pmc pmc-groups pmc-group-interval replay-mode'),
      ...prefixed('--', 'spm spm-sample-interval spm-sample-interval-unit'),
    ],
  },
  {
    reason: notTraced('sample program counters'),
    switches: ['--pc-sampling-beta-enabled', '--complete-isa-decode'],
    others: prefixed('--pc-sampling-', 'unit method interval'),
    masters: ['--pc-sampling-beta-enabled'],
  },
  {
    reason: notTraced("trace the GPU's threads"),
    switches: [
      ...['--att', '--advanced-thread-trace'],
      ...prefixed('--att-', 'serialize-all no-intercept perfcounter-target-only no-detail'),
    ],
    others: [
      ...prefixed('--att-', 'library-path target-cu simd-select buffer-size shader-engine-mask activity'),
      ...prefixed('--att-', 'perfcounters perfcounter-ctrl gpu-index consecutive-kernels resource-mode'),
    ],
    masters: ['--att', '--advanced-thread-trace'],
  },
  {
    reason: notTraced("trace the driver's events"),
    switches: prefixed(
      '--kfd-',
      'trace page-migration-trace page-mapping-trace queue-trace dropped-events-trace',
    ),
  },
  {
    reason:
      'rocprof-ts does not attach to a running process. Use rocprofv3 for that, or start the program with --session NAME --start-paused and steer it with rocprof-ts ctl.',
    switches: ['--attach-children', '--attach-sync-output'],
    others: ['-p, --pid', '--attach', '--attach-duration-msec'],
  },
  { reason: notTraced('trace rocSHMEM or hipFile'), switches: ['--rocshmem-trace', '--hipfile-trace'] },
  {
    reason:
      "rocprof-ts has no records of their own for HIP's graphs and events. Their calls are in --hip-runtime-trace, and their kernels in --kernel-trace.",
    switches: ['--hip-graph-trace', '--hip-event-trace'],
  },
  {
    reason: "it measures rocprofv3's own library, which rocprof-ts does not use.",
    others: ['--benchmark-mode'],
  },
  {
    reason:
      "it belongs to rocprofv3's doctor. rocprof-ts doctor runs all its checks, prints text, and exits with 1 on a fault. For a trace's files, see -f, -o and -d.",
    switches: prefixed('--', 'list-checks run-smoke-test verbose'),
    others: prefixed('--', 'format output only skip'),
  },
];

const REFUSED = 'refused: ';

export function isRefused({ description }: Option): boolean {
  return description.startsWith(REFUSED);
}

export function addForeignFlags(command: Command): Command {
  for (const [name, ours] of Object.entries(OTHER_NAMES)) {
    const option = switchOption(name, `the older name of ${ours}`);
    const mirror = (): void =>
      void command.setOptionValue(
        new Option(ours).attributeName(),
        command.getOptionValue(option.attributeName()),
      );
    command.addOption(option.hideHelp()).on(`option:${option.name()}`, mirror);
  }
  const refused = REFUSALS.flatMap(({ reason, switches = [], others = [] }) => [
    ...switches.map((flags) => switchOption(flags, REFUSED + reason)),
    ...others.map((flags) => new Option(`${flags} [value...]`, REFUSED + reason)),
  ]);
  addFlags(command, IDLE_FLAGS);
  for (const option of refused) command.addOption(option.hideHelp());
  return command;
}

/** Throws for a refused flag. This waits until all are parsed, since a later `=no` takes a switch back. */
export function refuseForeignFlags(command: Command): void {
  const given = (flag: string): unknown => command.getOptionValue(new Option(flag).attributeName());
  const ofIdle = REFUSALS.filter(
    ({ masters = [] }) => masters.some((flag) => given(flag) === false) && !masters.some(given),
  ).map(({ reason }) => REFUSED + reason);
  const option = command.options.find(
    (one) =>
      isRefused(one) && command.getOptionValue(one.attributeName()) && !ofIdle.includes(one.description),
  );
  if (option) throw new UsageError(`${option.long} is refused: ${option.description.slice(REFUSED.length)}`);
  if (command.getOptionValue('perfettoBackend') !== 'system') return;
  throw new UsageError(
    "--perfetto-backend system is refused: rocprof-ts does not talk to Perfetto's daemon. Use -f pftrace, which writes a file.",
  );
}
