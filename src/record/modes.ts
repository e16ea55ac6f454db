import { NO_SWITCHES } from '../base/addon/switches';
import { Mode } from '../capture/journal/layout';
import { type ApiFunction, catalog } from '../model/catalog/catalog';
import { meaningOf } from '../model/catalog/hip-roles';
import { stackServes } from '../model/catalog/stack-takers';
import { apiFilter, type Choices } from './choices';

/** What a run traces. */
export interface Selection {
  /** Rows of schemas/api/tables.tsv. */
  readonly tables: ReadonlySet<string>;
  readonly choices?: Choices;
  /** Whether an output shows calls' arguments, and whether one shows their streams. */
  readonly keepArguments: boolean;
  readonly followStreams: boolean;
  /** Follow roctx ranges even if they are not traced, to name kernels after them. */
  readonly followRanges: boolean;
  readonly callStacks?: boolean;
  /** For a capture that is read as it grows: of `tables`, record only these, and their entries too. */
  readonly live?: ReadonlySet<ApiFunction>;
}

const GPU_TABLES = ['kernel', 'copy', 'allocation'];

/** These poll, repeat an earlier error, or are the compiler's part of every launch. */
const NEVER_AT_FAULT = /^hip(Event|Stream)Query|LastError$|CallConfiguration$/;

/** The `Mode` bits of each operation. */
export function modesFor(selection: Selection): Uint8Array {
  const { live } = selection;
  let modes = tableModes(selection);
  // Functions without a callback stay hooked, so that their library is still found.
  if (live) {
    modes = modes.map((mode, id) =>
      live.has(catalog()[id]) ? mode | Mode.Entry : mode & ~(Mode.Record | Mode.Arguments),
    );
  }
  return selection.callStacks ? withStacks(modes, selection.tables) : modes;
}

/** Scratch takes no stack: a thread of the runtime's own allocates it. */
function withStacks(modes: Uint8Array, tables: ReadonlySet<string>): Uint8Array {
  return modes.map((mode, id) => {
    const { name, table, returns } = catalog()[id];
    const served = GPU_TABLES.includes(table) ? [] : stackServes(name);
    const isNeeded = served && (mode & Mode.Record || served.some((work) => tables.has(work)));
    if (isNeeded) return mode | Mode.Hook | Mode.Stack;
    const mayFail = mode & Mode.Record && returns.name === 'hipError_t' && !NEVER_AT_FAULT.test(name);
    return mayFail ? mode | Mode.StackOfFailure : mode;
  });
}

function tableModes({
  tables,
  choices = {},
  keepArguments,
  followStreams,
  followRanges,
}: Selection): Uint8Array {
  const tracesGpu = GPU_TABLES.some((table) => tables.has(table));
  const passes = apiFilter(choices);
  const isRecorded = (member: ApiFunction): boolean => tables.has(member.table) && passes(member);
  const isTracked = (member: ApiFunction): boolean => {
    if (member.name === 'roctxThreadRangeA') return followRanges;
    return (tracesGpu || (followStreams && isRecorded(member))) && meaningOf(member) !== undefined;
  };
  const { range, startsPaused } = choices.switches ?? NO_SWITCHES;
  const isHooked = (member: ApiFunction): boolean => {
    if (member.table === 'marker' && (range || startsPaused)) return true;
    // An excluded function of a dispatch table keeps its slot, and so costs nothing.
    return tables.has(member.table) && !member.generated;
  };
  const recorded = Mode.Hook | Mode.Record | (keepArguments ? Mode.Arguments : 0);
  return Uint8Array.from(
    catalog(),
    (member) =>
      (isRecorded(member) ? recorded : 0) |
      (isTracked(member) ? Mode.Hook | Mode.Track : 0) |
      (isHooked(member) ? Mode.Hook : 0),
  );
}
