import { Argument, type Command } from 'commander';
import { UserError } from '../../base/errors';
import { counted, printable, sizeText } from '../../base/text/text';
import { ask, reach } from '../../record/session/client';
import { ACTIONS, type Action, listeners, type Status } from '../../record/session/protocol';
import { print, say } from '../console';
import { ExitStatus } from '../exit-status';
import { parseSessionName } from '../flags/session-flags';

const HELP = `
Actions, each for every launcher of this host and user that has the name:
  start      record from now on
  stop       record nothing until the next start
  status     show each launcher's state, processes and capture
  snapshot   write what was recorded since the last snapshot, and print the files' names

Example:
  rocprof-ts --session api --start-paused -f pftrace -- ./server &
  rocprof-ts ctl api start; sleep 5; rocprof-ts ctl api stop; rocprof-ts ctl api snapshot`;

export function define(command: Command): Command {
  return command
    .usage(`NAME ${ACTIONS.join('|')}`)
    .description('Steers the runs that were started with --session NAME.')
    .argument('<NAME>', 'the session', parseSessionName)
    .addArgument(new Argument('<ACTION>', 'what to do').choices(ACTIONS))
    .addHelpText('after', HELP);
}

export async function act(command: Command): Promise<ExitStatus> {
  const [name, action] = command.processedArgs as [string, Action];
  const launchers = listeners().filter(({ session }) => session === name);
  const replies = await Promise.all(launchers.map((launcher) => ask(launcher, action)));
  if (!replies.some(Boolean)) throw new UserError(`there is no session '${name}'. ${await otherSessions()}`);
  for (const [index, { pid }] of launchers.entries()) {
    const { status, files = [], notes = [], error } = replies[index] ?? {};
    if (status) print(`${printable(`launcher ${pid}: ${statusText(status)}`)}\n`);
    for (const file of files) print(`${printable(file)}\n`);
    say(...notes.map((note) => `launcher ${pid}: ${note}`));
    if (error) say(`error: launcher ${pid} ${error}`);
  }
  if (!replies.some((reply) => reply?.error)) return ExitStatus.Success;
  return action === 'snapshot' ? ExitStatus.Unwritten : ExitStatus.Failure;
}

function statusText({ paused, pids, captureBytes, maxCaptureBytes, snapshots, command }: Status): string {
  return [
    paused ? 'paused' : 'recording',
    counted(pids.length, 'process', 'processes') + (pids.length > 0 ? ` (${pids.join(' ')})` : ''),
    `capture ${sizeText(captureBytes)}${maxCaptureBytes ? ` of ${sizeText(maxCaptureBytes)}` : ''}`,
    `${counted(snapshots, 'snapshot')}: ${command.join(' ')}`,
  ].join(', ');
}

async function otherSessions(): Promise<string> {
  const names = new Set<string>();
  for (const listener of listeners()) {
    const socket = await reach(listener);
    if (socket) names.add(`'${listener.session}'`);
    if (typeof socket === 'object') socket.destroy();
  }
  return names.size > 0
    ? `Yours on this host: ${[...names].sort().join(', ')}.`
    : 'You have none on this host. Start one with: rocprof-ts --session NAME -- ./app';
}
