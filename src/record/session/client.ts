import { statSync } from 'node:fs';
import { connect, type Socket } from 'node:net';
import { type Action, HEARTBEAT_MS, isSameUser, type Listener, type Reply } from './protocol';

const PATIENCE_MS = 5 * HEARTBEAT_MS;
const NO_ANSWER = `does not answer: it is stopped or hung`;

/** Connects to a launcher. Undefined if it is gone, or is another user's. */
export function reach({ address, pid }: Listener): Promise<Socket | 'busy' | undefined> {
  return new Promise((resolve) => {
    const socket = connect(address, () => {
      const isOurs = isSameUser(socket);
      if (!isOurs) socket.destroy();
      resolve(isOurs ? socket : undefined);
    });
    socket.on('error', ({ code }: NodeJS.ErrnoException) => {
      const owner = statSync(`/proc/${pid}`, { throwIfNoEntry: false })?.uid;
      resolve(code === 'EAGAIN' && owner === process.geteuid?.() ? 'busy' : undefined);
    });
  });
}

/** Undefined if there turns out to be no launcher to ask. */
export async function ask(listener: Listener, action: Action): Promise<Reply | undefined> {
  const socket = await reach(listener);
  if (socket === 'busy') return { error: `${NO_ANSWER}. Nothing was asked of it.` };
  if (!socket) return undefined;
  return new Promise((resolve) => {
    let heard = '';
    socket.setEncoding('utf8').setTimeout(PATIENCE_MS, () => {
      resolve({ error: `${NO_ANSWER}. ${heard ? 'It may yet do as asked.' : 'Nothing was asked of it.'}` });
      socket.destroy();
    });
    socket.on('data', (text: string) => {
      if (!heard) socket.write(`${action}\n`);
      heard += text;
    });
    socket.on('close', () => {
      if (heard.endsWith('}\n')) resolve(JSON.parse(heard));
      else resolve(heard ? { error: 'ended before it answered.' } : undefined);
    });
  });
}
