// Which frame of a stack to show a user: the one that they can change.

import { normalize } from 'node:path';
import { entryOf } from '../../base/memoized';
import * as foreign from './foreign-code';
import type { Frame } from './stacks';

/** Whose code a frame is, from the least useful to show to the most. */
export enum Author {
  Platform,
  Framework,
  Package,
  User,
}

/** PyTorch's backward threads run no Python, and this frame tells which operator's gradient they compute. */
const AUTOGRAD_NODE = /^torch::autograd::generated::\w+::apply\(/;

const authors = new WeakMap<Frame, Author>();

/** The operators whose names have brackets or spaces, which would pass for those of a signature. */
const OPERATOR = /\boperator(\(\)|<=>|->|<<?|>>?|( [\w:]+[*&]*)+)/g;

/** `ns::f` of `void ns::f<int>(float*)`. A lambda has the name of the function around it. */
export function qualifiedName(name: string): string {
  const operators: string[] = [];
  let bare = name
    .replaceAll('(anonymous namespace)::', '')
    .replace(OPERATOR, (operator) => `@${operators.push(operator) - 1}`);
  for (let before = ''; bare !== before; ) [before, bare] = [bare, bare.replace(/<[^<>]*>/g, '')];
  const [head] = bare.replace(/^decltype ?\(.*?\) (?=[\w:@]+\()/, '').split(/\(|::\{/);
  return head
    .trim()
    .replace(/.* /s, '')
    .replace(/@(\d+)/, (mark, index) => operators[index] ?? mark);
}

function findAuthor({ kind, function: name, file, binary }: Frame): Author {
  if (kind === 'cut' || kind === 'graph' || !(file || binary)) return Author.Platform;
  const paths = [file, binary?.path].flatMap((path) => (path ? normalize(path) : []));
  const isPython = kind === 'python';
  const qualified = isPython ? '' : qualifiedName(name);
  const matches = (path: RegExp, shortPath: RegExp): boolean =>
    paths.some((it) => path.test(it)) || (isPython && shortPath.test(file));
  if (
    matches(foreign.PLATFORM_PATH, foreign.SHORT_PLATFORM_PATH) ||
    foreign.PLATFORM_FUNCTION.test(qualified)
  )
    return Author.Platform;
  const isStartScript = isPython && /\/bin\/[^/.]+$/.test(file) && name === '<module>';
  if (
    isStartScript ||
    matches(foreign.FRAMEWORK_PATH, foreign.SHORT_FRAMEWORK_PATH) ||
    foreign.FRAMEWORK_FUNCTION.test(qualified)
  )
    return Author.Framework;
  return matches(foreign.INSTALLED_PATH, foreign.SHORT_INSTALLED_PATH) ? Author.Package : Author.User;
}

export function authorOf(frame: Frame): Author {
  return entryOf(authors, frame, findAuthor);
}

const worthOfLine = (author: Author): number => 2 * author + 1;

/** How useful a frame is to show. Its author counts most, then whether it has a line. A bare address counts least. */
function worthOf(frame: Frame): number {
  const author = authorOf(frame);
  if (author === Author.Platform) return 0;
  if ((frame.file && frame.line > 0) || AUTOGRAD_NODE.test(frame.function)) return worthOfLine(author);
  return frame.function ? 2 * author : 1;
}

/**
 * The innermost frame of the user's own code, and so, through a graph, the one that captured the node. If none is
 * theirs, it is that of an installed package, or else of a framework.
 */
export function ownFrame(frames: readonly Frame[]): Frame | undefined {
  let [best, most]: [Frame | undefined, number] = [undefined, 0];
  for (let at = frames.length - 1; at >= 0 && most < worthOfLine(Author.User); at--) {
    const worth = worthOf(frames[at]);
    if (worth > most) [best, most] = [frames[at], worth];
  }
  return best;
}
