// How `ctl` finds launchers and talks to them.
//
// Each launcher listens on an abstract Unix socket, which needs no folder and ends with its process. Its address
// holds the session's name and a random part, so nobody can take it first. Such a socket has no permissions:
// both ends ask the kernel who the other is.
//
// The launcher speaks first, with an empty line, so a command is never left waiting for one that is stopped. It
// gets one line, the action, and answers with a line of JSON. Until then, empty lines show that it lives.
import { randomBytes } from 'node:crypto';
import { readFileSync } from 'node:fs';
import type { Socket } from 'node:net';
import { addon } from '../../base/addon/addon';
import { causeOf, UserError } from '../../base/errors';

export const ACTIONS = ['start', 'stop', 'status', 'snapshot'] as const;
export type Action = (typeof ACTIONS)[number];

export const HEARTBEAT_MS = 1000;

export interface Status {
  readonly command: readonly string[];
  readonly paused: boolean;
  readonly pids: readonly number[];
  readonly captureBytes: number;
  readonly maxCaptureBytes?: number;
  readonly snapshots: number;
}

export interface Reply {
  readonly error?: string;
  readonly status?: Status;
  readonly files?: readonly string[];
  readonly notes?: readonly string[];
}

export interface Listener {
  readonly address: string;
  readonly session: string;
  /** The pid of the command that the user started. */
  readonly pid: number;
}

const prefix = (): string => `rocprof-ts/${process.geteuid?.()}/`;

export function newAddress(session: string, pid: number): string {
  const name = Buffer.from(session).toString('base64url');
  return `\0${prefix()}${name}/${pid}/${randomBytes(6).toString('base64url')}`;
}

/** The launchers whose sockets claim to be this user's, by pid. */
export function listeners(): Listener[] {
  const pattern = new RegExp(` 00010000 0001 01 +\\d+ @(${prefix()}([\\w-]+)/(\\d+)/[\\w-]+)@*$`, 'gm');
  try {
    const found = [...readFileSync('/proc/net/unix', 'latin1').matchAll(pattern)];
    return [...new Map(found.map((match) => [match[1], match])).values()]
      .map(([, address, name, pid]) => ({
        address: `\0${address}`,
        session: Buffer.from(name, 'base64url').toString(),
        pid: Number(pid),
      }))
      .sort((a, b) => a.pid - b.pid);
  } catch (error) {
    throw new UserError(`cannot look for sessions in /proc/net/unix: ${causeOf(error)}. Mount /proc.`);
  }
}

export function isSameUser(socket: Socket): boolean {
  // Node has no public way to a socket's descriptor.
  const { _handle: handle } = socket as Socket & { _handle?: { fd: number } };
  return addon.peerIsSameUser(handle?.fd ?? -1);
}
