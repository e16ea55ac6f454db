// Reads the manual: the pages of the root, and those below docs/.
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { projectRoot } from '../setup/cache.mjs';

export interface Block {
  language: string;
  text: string;
}

export interface Page {
  /** From the project's root. */
  path: string;
  blocks: Block[];
  /** All but the blocks. */
  prose: string;
}

const FENCED = /^ *```(\w*).*\n([\s\S]*?)^ *```$/gm;

export function readPage(path: string): Page {
  const text = readFileSync(join(projectRoot, path), 'utf8');
  const blocks = [...text.matchAll(FENCED)].map(([, language, text]) => ({ language, text }));
  return { path, blocks, prose: text.replace(FENCED, '') };
}

const docs = readdirSync(join(projectRoot, 'docs'), { recursive: true, encoding: 'utf8' });

export const pages: Page[] = [
  'README.md',
  'CHANGELOG.md',
  'CONTRIBUTING.md',
  ...docs.sort().map((name) => `docs/${name}`),
]
  .filter((path) => path.endsWith('.md'))
  .map(readPage);

/** What a reader would type, without prompts and comments. Other blocks than a shell's have none. */
export function commandsOf({ language, text }: Block): string[] {
  if (!['sh', 'bash', 'zsh', 'shell', 'console'].includes(language)) return [];
  const lines = text.replaceAll('\\\n', '').split('\n');
  const typed = language === 'console' ? lines.flatMap((line) => /^\$ (.*)/.exec(line)?.[1] ?? []) : lines;
  return typed.map((line) => line.replace(/(^|\s)#.*/, '').trim()).filter(Boolean);
}

export const codeSpansOf = ({ prose }: Page): string[] =>
  [...prose.matchAll(/`([^`]+)`/g)].map(([, code]) => code);

export const linksOf = ({ prose }: Page): string[] =>
  [...prose.replace(/`[^`]+`/g, '').matchAll(/\]\(([^)\s]+)\)/g)].map(([, target]) => target);

/** As GitHub makes them of the headings. */
export function anchorsOf({ prose }: Page): string[] {
  const slugs = [...prose.matchAll(/^#+ (.*)$/gm)].map(([, title]) =>
    title
      .toLowerCase()
      .replace(/[^\p{L}\p{N}_ -]/gu, '')
      .replaceAll(' ', '-'),
  );
  return slugs.map((slug, index) => {
    const earlier = slugs.slice(0, index).filter((it) => it === slug).length;
    return earlier > 0 ? `${slug}-${earlier}` : slug;
  });
}
