import { type Command, InvalidArgumentError } from 'commander';
import { UsageError } from '../../base/errors';
import { addFlags } from './flags';

/** How a long run is steered and bounded. */
export interface SessionOptions {
  readonly name?: string;
  readonly startPaused: boolean;
  readonly maxCaptureBytes?: number;
}

/** A session's name must fit in its socket's address. */
const MAX_NAME_BYTES = 48;
const MIN_CAPTURE_BYTES = 1 << 20;
const MAX_CAPTURE_BYTES = 2 ** 40;

export function parseSessionName(text: string): string {
  if (text.startsWith('-')) throw new InvalidArgumentError('That looks like a flag. Give a name.');
  if (text !== '' && Buffer.byteLength(text) <= MAX_NAME_BYTES && !/[\p{Cc}\ufffd]/u.test(text)) return text;
  throw new InvalidArgumentError(`A name is 1 to ${MAX_NAME_BYTES} bytes of printable UTF-8.`);
}

function parseSize(text: string): number {
  const [, number, unit = ''] = /^\s*(\d+(?:\.\d+)?)\s*(?:([kmgt])(?:i?b)?|b)?\s*$/i.exec(text) ?? [];
  if (!number) throw new InvalidArgumentError('It takes a size, such as 64M or 1.5G.');
  const bytes = Math.floor(Number(number) * 1024 ** ['', 'k', 'm', 'g', 't'].indexOf(unit.toLowerCase()));
  if (bytes >= MIN_CAPTURE_BYTES && bytes <= MAX_CAPTURE_BYTES) return bytes;
  throw new InvalidArgumentError('It must be from 1M to 1T.');
}

export function addSessionFlags(command: Command): Command {
  return addFlags(command.optionsGroup('Servers:'), [
    {
      spelling: '--session <name>',
      help: 'let `rocprof-ts ctl NAME` start, stop and snapshot this run',
      parse: parseSessionName,
    },
    { spelling: '--start-paused', help: 'record nothing until `rocprof-ts ctl NAME start`' },
    {
      spelling: '--max-capture-size <size>',
      help: 'keep only the latest events that fit, as in 64M',
      parse: parseSize,
    },
  ]);
}

export function sessionOf(command: Command): SessionOptions {
  const flags = command.opts<{ session?: string; startPaused?: boolean; maxCaptureSize?: number }>();
  const { session: name, startPaused = false, maxCaptureSize: maxCaptureBytes } = flags;
  if (startPaused && name === undefined)
    throw new UsageError('--start-paused needs --session NAME, or nothing could start the tracing.');
  return { name, startPaused, maxCaptureBytes };
}
