// Compiling the command's bundle would add over 20 ms to every run, so the first run keeps its bytecode.
// Node's own compile cache would do this, but Node 20 lacks it.
import * as fs from 'node:fs';
import { dirname, isAbsolute, join } from 'node:path';
import { Script } from 'node:vm';
import { CLI_SCRIPT } from '../src/base/paths';

/** A hash of the bundle, from the build. V8 itself would compare only its length. */
declare const CLI_HASH: string;

/** A draft that is older than this was left by a run that was killed. */
const ABANDONED_MS = 60_000;

const name = `cli-${CLI_HASH}-${process.version}.bytecode`;
const inPackage = join(dirname(CLI_SCRIPT), name);

/** For a package that the user may not write to. */
function inUserCache(): string | undefined {
  const { XDG_CACHE_HOME, HOME = '' } = process.env;
  const cache = XDG_CACHE_HOME || join(HOME, '.cache');
  // Bytecode is run unchecked, and sudo may leave root with another user's home.
  const { uid } = fs.statSync(fs.existsSync(cache) ? cache : dirname(cache));
  return isAbsolute(cache) && uid === process.geteuid?.() ? join(cache, 'rocprof-ts', name) : undefined;
}

/** The cache only saves time, so no failure of it may stop a run. */
function attempt<T>(action: () => T): T | undefined {
  try {
    return action();
  } catch {
    return undefined;
  }
}

/** Of many ranks that start at once, only the one that makes the draft writes it. */
function keep(source: string, path: string): void {
  const draft = `${path}.draft`;
  fs.mkdirSync(dirname(path), { recursive: true });
  if (fs.existsSync(draft) && Date.now() - fs.statSync(draft).mtimeMs > ABANDONED_MS) fs.unlinkSync(draft);
  const file = fs.openSync(draft, 'wx', 0o644);
  try {
    // V8 would compile a function only when it is first called. The bytecode is valid only under the usual flags.
    const { setFlagsFromString }: typeof import('node:v8') = require('node:v8');
    setFlagsFromString('--no-lazy');
    const script = new Script(source, { filename: CLI_SCRIPT });
    setFlagsFromString('--lazy');
    fs.writeFileSync(file, script.createCachedData());
    fs.fsyncSync(file);
    fs.renameSync(draft, path);
  } catch {
    // The draft stays, empty, so that a full disk is tried only once in a while.
    fs.ftruncateSync(file);
  } finally {
    fs.closeSync(file);
  }
}

function cachePath(): string | undefined {
  if (fs.existsSync(inPackage)) return inPackage;
  const isWritable = attempt(() => fs.accessSync(dirname(inPackage), fs.constants.W_OK) ?? true);
  return isWritable ? inPackage : attempt(inUserCache);
}

export function compileCli(): Script {
  const source = fs.readFileSync(CLI_SCRIPT, 'ascii');
  const path = cachePath();
  if (path && !fs.existsSync(path)) attempt(() => keep(source, path));
  const cachedData = path ? attempt(() => fs.readFileSync(path)) : undefined;
  const script = new Script(source, { filename: CLI_SCRIPT, cachedData });
  if (path && script.cachedDataRejected) attempt(() => fs.unlinkSync(path));
  return script;
}
