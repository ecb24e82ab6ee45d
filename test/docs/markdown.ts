import { execFileSync } from 'node:child_process';
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { root } from '../support/paths.js';

export interface Block {
  /** Such as `docs/moves.md:12`. */
  where: string;
  /** The nearest heading above it. */
  heading: string;
  language: string;
  body: string;
}

const FENCED = /^( *)```(\w*)\n(.*?)^\1```$/gms;

export const read = (path: string): string => readFileSync(join(root, path), 'utf8');

/** The repository's files that match these Git patterns, committed or not. */
export function filesMatching(...patterns: string[]): string[] {
  const args = ['ls-files', '--cached', '--others', '--exclude-standard', ...patterns];
  const paths = execFileSync('git', args, { cwd: root, encoding: 'utf8' }).split('\n');
  return paths.filter((path) => path !== '' && existsSync(join(root, path)));
}

/** The text without its fenced blocks. */
export const prose = (text: string): string => text.replace(FENCED, '');

export function headingsOf(text: string): string[] {
  return [...prose(text).matchAll(/^#+ (.*)/gm)].map(([, title]) => title);
}

export function blocksOf(page: string): Block[] {
  const text = read(page);
  return [...text.matchAll(FENCED)].map(({ 1: margin, 2: language, 3: body, index }) => ({
    where: `${page}:${text.slice(0, index).split('\n').length}`,
    heading: headingsOf(text.slice(0, index)).at(-1) ?? '',
    language,
    body: body.replace(new RegExp(`^${margin}`, 'gm'), ''),
  }));
}
