// Reads a JSON or YAML file, as editors save them, into plain data.
import { readFileSync, statSync } from 'node:fs';
import { extname } from 'node:path';
import Encoding from 'encoding-japanese';
import { type ParseError, parse, printParseErrorCode, visit } from 'jsonc-parser';
import { Lexer, Parser, parseAllDocuments, visit as visitYaml } from 'yaml';
import { causeOf, UserError } from '../../../base/errors';

const MAX_BYTES = 64 * 1024;
const MAX_DEPTH = 16;
const MAX_ALIASES = 1000;
const TOO_DEEP = `it is nested more than ${MAX_DEPTH} deep. A job holds only values and lists of them.`;

/** Reads and parses a file. The caller must add the file's name to any error. */
export function readDocument(path: string): unknown {
  const extension = extname(path).toLowerCase();
  if (extension === '.txt')
    throw new UserError(
      'a .txt input lists hardware counters, which rocprof-ts does not collect. Use rocprofv3 for that.',
    );
  if (!['.json', '.yaml', '.yml'].includes(extension))
    throw new UserError('its name must end in .json, .yaml or .yml, which tells how to read it.');
  const text = decode(readBytes(path)).replace(/\r\n?/g, '\n');
  if (/^(```|~~~)/m.test(text)) throw new UserError('it has a Markdown fence. Keep only what is inside it.');
  return extension === '.json' ? parseJson(text) : parseYaml(text);
}

function readBytes(path: string): Buffer {
  try {
    const stats = statSync(path);
    if (!stats.isFile()) throw new Error('it is not a regular file');
    if (stats.size > MAX_BYTES) throw new Error(`it is larger than the limit of ${MAX_BYTES / 1024} KiB`);
    return readFileSync(path);
  } catch (error) {
    throw new UserError(`cannot read it: ${causeOf(error)}. Name a file of jobs with -i.`);
  }
}

/** Job files may be UTF-16 without a byte order mark, which this library detects and the web's decoders do not. */
function decode(bytes: Buffer): string {
  const encoding = Encoding.detect(bytes, ['UTF16LE', 'UTF16BE']) || 'UTF8';
  try {
    const text = new TextDecoder(encoding.replace('UTF', 'UTF-'), { fatal: true }).decode(bytes);
    if (!text.includes('\0')) return text;
  } catch {
    // Reported below.
  }
  throw new UserError('it is neither UTF-8 nor UTF-16 text. Save it as UTF-8.');
}

function parseJson(text: string): unknown {
  const open: Set<string>[] = [];
  const enter = (): void => {
    if (open.push(new Set()) > MAX_DEPTH) throw new UserError(TOO_DEEP);
  };
  const leave = (): void => void open.pop();
  visit(text, {
    onObjectBegin: enter,
    onArrayBegin: enter,
    onObjectEnd: leave,
    onArrayEnd: leave,
    onObjectProperty(key, _offset, _length, line) {
      const keys = open[open.length - 1];
      // The parser would take a key named __proto__ for the object's prototype, and so lose it.
      if (keys.has(key) || key === '__proto__')
        throw new UserError(
          `line ${line + 1}: '${key}' ${keys.has(key) ? 'is given twice' : 'is not a key'}. Remove it.`,
        );
      keys.add(key);
    },
  });
  const errors: ParseError[] = [];
  const value = parse(text, errors, { allowTrailingComma: true, allowEmptyContent: true });
  if (errors.length === 0) return value;
  const [{ error, offset, length }] = errors;
  const cause = printParseErrorCode(error)
    .replace(/\B[A-Z]/g, ' $&')
    .toLowerCase();
  const found = length > 0 ? `at ${text.slice(offset, offset + Math.min(length, 30))}` : 'at the end';
  throw new UserError(
    `line ${lineAt(text, offset)}: not JSON: ${cause} ${found}. Keys and text take straight double quotes.`,
  );
}

function lineAt(text: string, offset: number): number {
  return text.slice(0, offset).split('\n').length;
}

/** Values stay text, for their flags to read: so `1:10:1` is no number in base 60, and `007` keeps its zeros. */
function parseYaml(text: string): unknown {
  const parser = new Parser();
  for (const lexeme of new Lexer().lex(text)) {
    Array.from(parser.next(lexeme));
    if (parser.stack.length > MAX_DEPTH) throw new UserError(TOO_DEEP);
  }
  const documents = parseAllDocuments(text, {
    schema: 'failsafe',
    merge: true,
    prettyErrors: false,
    logLevel: 'error',
  });
  for (const { errors } of documents) {
    if (errors.length === 0) continue;
    const line = lineAt(text, errors[0].pos[0]);
    throw new UserError(
      `line ${line}: not YAML: ${errors[0].message}: ${text.split('\n')[line - 1].trim().slice(0, 60)}`,
    );
  }
  const [document, another] = documents.filter((one) => one.contents?.range[0] !== one.contents?.range[1]);
  if (another) throw new UserError('it holds several YAML documents. Put all jobs in one list.');
  if (!document) return undefined;
  visitYaml(document, {
    Scalar(place, node) {
      if (place !== 'key' && node.type === 'PLAIN' && /^(~|null|Null|NULL)$/.test(String(node.value)))
        node.value = null;
    },
  });
  try {
    return document.toJS({ maxAliasCount: MAX_ALIASES });
  } catch (error) {
    throw new UserError(`its aliases cannot be expanded (at most ${MAX_ALIASES} are): ${causeOf(error)}.`);
  }
}
