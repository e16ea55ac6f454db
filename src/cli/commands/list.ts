// `rocprof-ts list`: the tracing kinds, or one kind's operations with their parameters.
import type { Command } from 'commander';
import { counted } from '../../base/text/text';
import { getKind, listKinds } from '../../library/kinds';
import type { Kind, Operation } from '../../library/types';
import { print } from '../console';
import { ExitStatus } from '../exit-status';

export function define(command: Command): Command {
  return command
    .usage('[KIND] [--json]')
    .description("Prints the tracing kinds under AMD's numbers, or a kind's operations and their parameters.")
    .argument('[KIND]', 'a name in any case, such as hip_runtime_api, or a number')
    .option('--json', 'print JSON: one kind, or an array of all, with their operations');
}

export function act(command: Command): ExitStatus {
  const [name] = command.args;
  const kind = name === undefined ? undefined : getKind(name);
  if (command.opts().json) print(`${JSON.stringify(kind ?? listKinds(), undefined, 2)}\n`);
  else print((kind ? kind.operations.map(operationLine) : listKinds().map(kindLine)).join(''));
  return ExitStatus.Success;
}

function kindLine({ id, name, operations }: Kind): string {
  return `${String(id).padStart(3)}  ${name.padEnd(24)}${counted(operations.length, 'operation')}\n`;
}

function operationLine({ id, name, parameters }: Operation): string {
  const declared = parameters.map(({ name, type }) => `${type} ${name}`).join(', ');
  return `${String(id).padStart(3)}  ${name}${declared && `(${declared})`}\n`;
}
