import { once } from 'node:events';
import { createServer, type Socket } from 'node:net';
import { causeOf, UserError } from '../../base/errors';
import { ACTIONS, type Action, HEARTBEAT_MS, isSameUser, newAddress, type Reply } from './protocol';

/** Answers `ctl` until the function that it returns is called, which waits for the answers that are under way. */
export async function listen(
  session: string,
  pid: number,
  act: (action: Action) => Promise<Reply>,
): Promise<() => Promise<void>> {
  const waiting = new Set<Socket>();
  const answers = new Set<Promise<void>>();

  async function answer(socket: Socket, line: string): Promise<void> {
    const heartbeat = setInterval(() => socket.write('\n'), HEARTBEAT_MS);
    const action = ACTIONS.find((known) => line === `${known}\n`);
    const reply: Reply = action
      ? await act(action).catch((error) => ({ error: `failed: ${causeOf(error)}` }))
      : { error: 'does not know that action. Use the rocprof-ts that started it.' };
    clearInterval(heartbeat);
    await new Promise((sent) => {
      socket.write(`${JSON.stringify(reply)}\n`, sent);
      setTimeout(sent, HEARTBEAT_MS).unref();
    });
    socket.end();
  }

  const server = createServer((socket) => {
    socket.on('error', () => {});
    if (!isSameUser(socket)) return void socket.destroy();
    waiting.add(socket);
    socket.on('close', () => waiting.delete(socket));
    socket.write('\n');
    socket.once('data', (line) => {
      waiting.delete(socket);
      const done: Promise<void> = answer(socket, line.toString()).then(() => void answers.delete(done));
      answers.add(done);
    });
  });
  try {
    await once(server.listen(newAddress(session, pid)), 'listening');
  } catch (error) {
    throw new UserError(`cannot open the session's socket: ${causeOf(error)}. Run without --session.`);
  }
  server.on('error', () => {});
  return async () => {
    server.close();
    for (const socket of waiting) socket.destroy();
    await Promise.all(answers);
  };
}
