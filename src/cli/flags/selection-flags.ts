// The flags that choose when a run traces, and which calls.
import { type Command, InvalidArgumentError } from 'commander';
import { type CaptureRange, MAX_RANGE_NAME_BYTES, type Period } from '../../base/addon/switches';
import type { Choices } from '../../record/choices';
import { addFlags, type Flag, parseRegex } from './flags';
import {
  addTriplets,
  PERIOD_UNITS,
  parseLegacyTime,
  parseTracePeriod,
  periodsOf,
  type Triplet,
} from './periods';

interface SelectionFlags {
  captureRange?: CaptureRange;
  selectedRegions?: boolean;
  selectedRegionsRefCount?: boolean;
  collectionPeriod?: Triplet[];
  collectionPeriodUnit: keyof typeof PERIOD_UNITS;
  tracePeriod?: Period[];
  traceStart?: boolean;
  apiIncludeRegex?: string;
  apiExcludeRegex?: string;
}

/** Only numbers after the last colon count as occurrences, so a name may hold colons. */
function parseCaptureRange(text: string): CaptureRange {
  const [, name = text, from = '1', dash = '', to] = /^(.*):(\d+)(-?)(\d*)$/s.exec(text) ?? [];
  const first = Number(from);
  const last = to ? Number(to) : dash || name === text ? undefined : first;
  if (name === '' || name.startsWith('--'))
    throw new InvalidArgumentError("It takes a roctx range's name, as in step or step:3-5.");
  if (name.includes('\ufffd')) throw new InvalidArgumentError('It is not UTF-8. Choose a range that is.');
  if (Buffer.byteLength(name) > MAX_RANGE_NAME_BYTES)
    throw new InvalidArgumentError(`The name can have at most ${MAX_RANGE_NAME_BYTES} bytes.`);
  if (first < 1 || first > (last ?? first) || !Number.isSafeInteger(last ?? first)) {
    throw new InvalidArgumentError(
      'Occurrences count from 1 and rise, as in step:3-5. If the number is part of the name, add :1- to it.',
    );
  }
  return { name, first, last };
}

const WHEN_FLAGS: readonly Flag[] = [
  {
    spelling: '--capture-range <name[:first[-last]]>',
    help: 'only inside these occurrences of a roctx range, as in step:3-5',
    parse: parseCaptureRange,
  },
  {
    spelling: '--selected-regions',
    help: 'only from roctxProfilerResume to roctxProfilerPause',
    variable: { name: 'SELECTED_REGIONS' },
  },
  { spelling: '--selected-regions-ref-count', help: 'the same, and these regions nest' },
  {
    spelling: '-P, --collection-period <D:T:N...>',
    help: 'wait D, then trace for T, N times (0 is for ever)',
    parse: addTriplets,
    variable: { name: 'COLLECTION_PERIOD', separator: ';' },
  },
  {
    spelling: '--collection-period-unit <unit>',
    help: 'of those times',
    choices: Object.keys(PERIOD_UNITS),
    default: 'sec',
  },
  {
    spelling: '--trace-period <delay:length:rate>',
    help: "legacy rocprof's periods, as in 2s:100ms:1s",
    parse: parseTracePeriod,
    conflicts: 'collectionPeriod',
  },
  { spelling: '--trace-start', help: 'legacy: with off, wait for roctracer_start or a resume' },
  {
    spelling: '--flush-rate <time>',
    help: 'legacy: records are always flushed within 16 ms',
    parse: parseLegacyTime,
  },
];

const CALL_FLAGS: readonly Flag[] = [
  {
    spelling: '--api-include-regex <regex>',
    help: 'trace only the functions whose names match',
    parse: parseRegex,
  },
  {
    spelling: '--api-exclude-regex <regex>',
    help: 'do not trace the functions whose names match',
    parse: parseRegex,
  },
];

export function addSelectionFlags(command: Command): Command {
  addFlags(command.optionsGroup('When to trace (default: always):'), WHEN_FLAGS);
  return addFlags(command.optionsGroup('Which calls:'), CALL_FLAGS);
}

export function choicesOf(command: Command): Choices {
  const flags = command.opts<SelectionFlags>();
  const countsResumes = flags.selectedRegionsRefCount ?? false;
  return {
    apiInclude: flags.apiIncludeRegex || undefined,
    apiExclude: flags.apiExcludeRegex || undefined,
    switches: {
      startsPaused: (flags.selectedRegions ?? countsResumes) || flags.traceStart === false,
      countsResumes,
      obeysRoctracer: flags.traceStart !== undefined,
      range: flags.captureRange,
      periods: flags.tracePeriod ?? periodsOf(flags.collectionPeriod ?? [], flags.collectionPeriodUnit),
    },
  };
}
