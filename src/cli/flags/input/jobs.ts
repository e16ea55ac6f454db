// The jobs of an input file: checked, and turned into flags.
import { isDeepStrictEqual } from 'node:util';
import { Ajv, type ErrorObject } from 'ajv';
import type { Command, Option } from 'commander';
import { closest } from 'fastest-levenshtein';
import { UserError } from '../../../base/errors';
import {
  blamingFlags,
  choiceOf,
  givenValue,
  isSwitch,
  refuseConflicts,
  setFlag,
  switchValue,
} from '../flags';
import { isRefused, refuseForeignFlags } from '../foreign-flags';
import { defineCommand } from '../options';
import { sessionOf } from '../session-flags';
import { readDocument } from './document';
import { inputSchema, jobOptions } from './schema';

type Mapping = Record<string, unknown>;

export interface Job {
  /** The file and the job's number, for errors. */
  readonly place: string;
  readonly settings: Mapping;
}

const SHAPE = 'Write {"jobs": [{"hip_trace": true}]}, or the same in YAML.';

export function readJobs(path: string): Job[] {
  return blamingFlags(path, () => {
    const command = defineCommand();
    const options = jobOptions(command);
    const document = tidyDocument(readDocument(path), options);
    const ajv = new Ajv({ strict: false, validateSchema: false, allErrors: true, verbose: true });
    if (ajv.validate<{ jobs: Mapping[] }>(inputSchema(command), document))
      return document.jobs.map((settings, index) => ({ place: `${path}: job ${index + 1}`, settings }));
    // A misspelt key is reported in preference to the missing key that it causes.
    const errors = ajv.errors ?? [];
    throw new UserError(
      explain(errors.find(({ keyword }) => keyword === 'additionalProperties') ?? errors[0], options),
    );
  });
}

/** Adds the job's settings to the parsed command line, which may repeat them but not differ. */
export function applyJob({ place, settings }: Job, parser: Command): void {
  const job = defineCommand();
  const options = jobOptions(job);
  // Switches that are off are applied first, so that the settings of a feature that is off are not refused.
  const entries = Object.entries(settings).sort(([, a], [, b]) => Number(b === false) - Number(a === false));
  for (const [key, value] of entries) {
    blamingFlags(`${place}: ${key}`, () => {
      setFlag(
        job,
        options.get(key) as Option,
        [value].flat().map((one) => (typeof one === 'object' ? 'list' : String(one))),
      );
      refuseForeignFlags(job);
    });
  }
  for (const [key, option] of options) {
    const [ours, theirs] = [job, parser].map((command) => givenValue(command, option));
    if (ours === undefined) continue;
    if (theirs !== undefined && !isDeepStrictEqual(ours, theirs))
      throw new UserError(
        `${place}: ${key} differs from ${option.long} on the command line. Keep one of the two.`,
      );
    parser.setOptionValueWithSource(option.attributeName(), ours, 'config');
  }
  blamingFlags(place, () => {
    refuseConflicts(parser);
    sessionOf(parser);
  });
}

function isMapping(value: unknown): value is Mapping {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

/** Rewrites other spellings of keys and values into the schema's, where they can mean only one thing. */
function tidyDocument(document: unknown, options: ReadonlyMap<string, Option>): unknown {
  if (!isMapping(document)) return document;
  const top = tidyKeys(document, '');
  const jobs = isMapping(top.jobs) ? [top.jobs] : top.jobs;
  if (!Array.isArray(jobs)) return top;
  const tidyJob = (job: Mapping, index: number): Mapping =>
    Object.fromEntries(
      Object.entries(tidyKeys(job, `job ${index + 1}: `)).flatMap(([key, value]) => {
        const option = options.get(key);
        const tidy = option ? tidyValue(value, option) : value;
        return tidy === undefined ? [] : [[key, tidy]];
      }),
    );
  return { ...top, jobs: jobs.map((job, index) => (isMapping(job) ? tidyJob(job, index) : job)) };
}

/** Undefined for a value that says nothing. A blank switch could mean either, so it stays for the schema to refuse. */
function tidyValue(value: unknown, option: Option): unknown {
  if (value === null) return undefined;
  // YAML reads the iteration range [1, [3-4]] as a list in a list.
  if (Array.isArray(value)) return value.flat();
  if (isMapping(value)) return value;
  if (isSwitch(option)) return switchValue(String(value).trim()) ?? value;
  if (typeof value !== 'string') return value;
  return value === '' ? undefined : choiceOf(option, value);
}

/** `Hip-Trace`, `hipTrace` and `--hip-trace` are all `hip_trace`. */
function tidyKeys(mapping: Mapping, place: string): Mapping {
  const tidy = new Map<string, unknown>();
  for (const [spelt, value] of Object.entries(mapping)) {
    const key = spelt
      .trim()
      .replace(/^--/, '')
      .replace(/([a-z])([A-Z])/g, '$1_$2')
      .replace(/[-\s]/g, '_')
      .toLowerCase();
    if (tidy.has(key))
      throw new UserError(`${place}'${key}' is given twice, once as '${spelt}'. Remove one.`);
    tidy.set(key, value);
  }
  return Object.fromEntries(tidy);
}

function explain(
  { instancePath, keyword, params, data }: ErrorObject,
  options: ReadonlyMap<string, Option>,
): string {
  const [, list, index, key] = instancePath.split('/');
  const job = `job ${Number(index) + 1}`;
  if (keyword === 'additionalProperties') {
    const unknown = String(params.additionalProperty).slice(0, 60);
    if (!list && options.has(unknown)) return `'${unknown}' belongs in a job. ${SHAPE}`;
    if (!list) return `'${unknown}' is not a key. The nearest is 'jobs'.`;
    const usable = [...options].filter(([, option]) => !isRefused(option)).map(([name]) => name);
    return `${job}: '${unknown}' is not a key. The nearest is '${closest(unknown, usable)}'.`;
  }
  if (keyword === 'maxItems') return `it has more than the limit of ${params.limit} jobs. Split it.`;
  if (list === '$schema') return '$schema takes a path or an address.';
  if (index === undefined) return `it has no list of jobs. ${SHAPE}`;
  const option = options.get(key);
  if (!option) return `${job} is not a set of keys and values. ${SHAPE}`;
  const found =
    data === ''
      ? 'nothing'
      : Array.isArray(data)
        ? 'a list'
        : isMapping(data)
          ? 'keys of its own'
          : `'${data}'`;
  // In YAML, {pid} is a mapping.
  const cure = isMapping(data) ? ' If it is text, put it in quotes.' : '';
  return `${job}: ${key} takes ${expected(option)}, but has ${found}.${cure}`;
}

function expected(option: Option): string {
  if (isSwitch(option)) return 'true or false';
  if (option.argChoices) return `one of ${option.argChoices.join(', ')}`;
  return option.variadic ? 'a list of texts or numbers' : 'one text or number';
}
