// --ompt-trace, which takes yes or no, or the categories to trace.
import { InvalidArgumentError } from 'commander';
import { type Flag, SEPARATOR_HINT, switchValue } from './flags';

/** Each has a table `ompt_<category>` under schemas/api. */
export const CATEGORIES = ['thread', 'parallel', 'task', 'sync', 'mutex', 'target', 'device', 'error'];

/** The value of --ompt-trace: yes, no, or the categories. */
type OmptChoice = boolean | readonly string[];

function parseCategories(text: string, earlier: OmptChoice | undefined): OmptChoice {
  const value = switchValue(text);
  if (value !== undefined) return value;
  const words = text.toLowerCase().match(/[^\s,]+/g) ?? [''];
  const named = words.flatMap((word) => (word === 'all' ? CATEGORIES : [word]));
  if (named.every((word) => CATEGORIES.includes(word)))
    return [...(Array.isArray(earlier) ? earlier : []), ...named];
  throw new InvalidArgumentError(
    `It takes yes, no, all, or some of ${CATEGORIES.join(', ')}. ${SEPARATOR_HINT}`,
  );
}

export function withCategories({ spelling, help, ...rest }: Flag): Flag {
  return {
    ...rest,
    spelling: `${spelling} [category...]`,
    help: `${help}: ${CATEGORIES.join(' ')} (default: all)`,
    parse: parseCategories,
  };
}

/**
 * -r and -s take only what concerns the GPU: a loop of parallel regions makes millions of the other events.
 * The table `ompt` tells the tracer that OpenMP was asked for by name.
 */
export function omptTables(choice: OmptChoice | undefined): string[] {
  if (choice === false) return [];
  if (choice === undefined) return ['ompt_target', 'ompt_device'];
  return ['ompt', ...(choice === true ? CATEGORIES : choice).map((category) => `ompt_${category}`)];
}
