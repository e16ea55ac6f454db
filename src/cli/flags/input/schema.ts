// The schema of input files, made from the flags. schemas/input.schema.json is a copy, for editors.
import type { Command, Option } from 'commander';
import { isAlsoSwitch, isSwitch } from '../flags';
import { isRefused } from '../foreign-flags';

const MAX_JOBS = 100;
const COMMAND_LINE_ONLY = ['--input', '--doctor', '--version'];

/** The option of each key that a job may have. */
export function jobOptions(command: Command): Map<string, Option> {
  const options = command.options.filter(({ long = '' }) => !COMMAND_LINE_ONLY.includes(long));
  return new Map(options.map((option) => [option.name().replaceAll('-', '_'), option]));
}

function valueSchema(option: Option): object {
  const text = { type: ['string', 'number'], minLength: 1 };
  if (isSwitch(option)) return { type: 'boolean' };
  if (isRefused(option)) return {};
  if (!option.variadic) return option.argChoices ? { enum: option.argChoices } : text;
  return {
    ...text,
    type: ['array', ...text.type, ...(isAlsoSwitch(option) ? ['boolean'] : [])],
    items: text,
  };
}

export function inputSchema(command: Command): object {
  const properties = Object.fromEntries(
    [...jobOptions(command)].map(([key, option]) => [
      key,
      { description: option.description, ...valueSchema(option) },
    ]),
  );
  const job = { type: 'object', additionalProperties: false, properties };
  return {
    $schema: 'http://json-schema.org/draft-07/schema#',
    title: 'The input file of rocprof-ts -i',
    type: 'object',
    required: ['jobs'],
    additionalProperties: false,
    patternProperties: { '^x[-_]': { description: 'ignored: a place for notes and YAML anchors' } },
    properties: {
      $schema: { type: 'string' },
      jobs: { type: 'array', minItems: 1, maxItems: MAX_JOBS, items: job },
    },
  };
}
