// What --log-level adds to stderr.
import type { EnvironmentEdit } from '../../record/launch/environment';
import { say } from '../console';
import type { Config } from '../flags/config';
import type { LogLevel } from '../flags/reporting-flags';

function shows(level: LogLevel | undefined, part: 'env' | 'config'): boolean {
  return level === part || level === 'info' || level === 'trace';
}

export function logSettings(config: Config): void {
  if (!shows(config.logLevel, 'config')) return;
  const plain = (_: string, value: unknown): unknown =>
    value instanceof Set ? [...value] : typeof value === 'bigint' ? String(value) : value;
  const settings = Object.entries(config).filter(([, value]) => value !== undefined);
  say(...settings.map(([name, value]) => `config: ${name} = ${JSON.stringify(value, plain)}`));
}

export function logEnvironment({ logLevel }: Config, edits: readonly EnvironmentEdit[]): void {
  if (!shows(logLevel, 'env')) return;
  for (const { how, name, value } of edits) {
    const values = { set: value, default: value, prepend: `${value}:$${name}`, append: `$${name}:${value}` };
    say(`env: ${name}=${values[how]}`);
  }
}
