import { readFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { expect } from 'vitest';
import { run, tempDir, writeFiles } from '../support/cli.js';
import type { Env, Result } from '../support/process.js';
import { type Block, blocksOf } from './markdown.js';

/** Takes the place of a program, and gets the rest of the command line. It throws if the program would fail. */
export type StandIn = (args: string, cwd: string) => unknown;

/**
 * Does what a page's fenced blocks say, as its reader would, in a home directory of its own.
 *
 * | Block | Is |
 * | sh | run, a command at a time |
 * | yaml, toml | written to the file that its first line names |
 * | diff | applied to the file that its first line names |
 * | text | a sample of the last output, whose reason codes and other one-word cells must be in the real output |
 */
export class Reader {
  readonly home = tempDir();
  /** The page's placeholders, and what the reader types in their place. */
  readonly values: Record<string, string> = {};
  readonly standIns: Record<string, StandIn> = {};
  private readonly done = new Set<string>();
  private cwd = this.home;
  private output = '';

  constructor(private readonly env: Env) {}

  /** Does each block in turn, and returns what their commands printed. Each must exit with one of `codes`. */
  async follow(blocks: Block | Block[], codes = [0]): Promise<string> {
    let printed = '';
    for (const block of [blocks].flat()) {
      const { where, language } = block;
      const body = Object.entries(this.values).reduce((text, [from, to]) => text.replaceAll(from, to), block.body);
      const [, path = '', content = ''] = /^# (?:~\/)?(\S+)\n(.*)/s.exec(body) ?? [];
      if (language === 'sh') {
        for (const command of body.replaceAll('\\\n', '').trim().split('\n')) {
          this.output = await this.run(command, codes);
          printed += this.output;
        }
      } else if (language === 'yaml' || language === 'toml') writeFiles(this.home, { [path]: content });
      else if (language === 'diff') this.patch(path, content);
      else if (language === 'text')
        expect(wordCells(this.output), where).toEqual(expect.arrayContaining(wordCells(body)));
      else continue;
      this.done.add(where);
    }
    return printed;
  }

  /** The blocks of a page that have not been followed. */
  skipped(page: string): Block[] {
    return blocksOf(page).filter(({ where }) => !this.done.has(where));
  }

  async run(command: string, codes = [0]): Promise<string> {
    const { code, stdout, stderr } = await this.execute(command);
    expect(codes, `${command}\n${stdout}${stderr}`).toContain(code);
    return stdout;
  }

  read(path: string): string {
    return readFileSync(join(this.home, path), 'utf8');
  }

  private async execute(command: string): Promise<Result> {
    const [, program = '', args = ''] = /^(\S+) ?(.*)/.exec(command) ?? [];
    if (program === 'cd') this.cwd = resolve(this.cwd, args);
    else if (this.standIns[program]) await this.standIns[program](args, this.cwd);
    else return run('bash', ['-c', command], { cwd: this.cwd, env: { ...this.env, HOME: this.home } });
    return { code: 0, stdout: '', stderr: '' };
  }

  private patch(path: string, diff: string): void {
    const side = (dropped: RegExp) => diff.replace(dropped, '').replace(/^./gm, '');
    const [before, after] = [side(/^\+.*\n/gm), side(/^-.*\n/gm)];
    const parts = `\n${this.read(path)}`.split(`\n${before}`);
    expect(parts, `${path} has these lines once:\n${before}`).toHaveLength(2);
    writeFiles(this.home, { [path]: parts.join(`\n${after}`).slice(1) });
  }
}

/** The cells of a printed table that are one lower-case word. Their wording is stable, unlike that of messages. */
function wordCells(text: string): string[] {
  return text.match(/(?<= {2})[a-z-]+(?= {2})/g) ?? [];
}
