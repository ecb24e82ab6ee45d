import { getBOMEncoding } from '@exodus/bytes/encoding-lite.js';
import { InputError } from '../../core/problem.js';
import { LIMITS, tooLarge } from './limits.js';

/** Text with LF line ends and no byte order mark, from UTF-8, or from UTF-16 that starts with such a mark. */
export function decode(input: Uint8Array | string, file: string | undefined): string {
  if (input.length > LIMITS.bytes) throw tooLarge(file);
  let text: string;
  try {
    text =
      typeof input === 'string'
        ? input
        : new TextDecoder(getBOMEncoding(input) ?? 'utf-8', { fatal: true }).decode(input);
  } catch {
    throw new InputError({
      file,
      message: 'is neither UTF-8 nor UTF-16 with a byte order mark.',
      mend: 'Save it as UTF-8.',
    });
  }
  if (text.includes('\0')) throw new InputError({ file, message: 'holds NUL bytes.', mend: 'Save it as UTF-8.' });
  const lineEnd = /\r\n?|\n/g;
  for (let lines = 1; lineEnd.test(text); lines++)
    if (lines > LIMITS.lines) throw tooLarge(file, `${LIMITS.lines} lines`);
  // Files joined with cat have a mark at the start of each.
  text = text.replace(/\r\n?/g, '\n').replace(/^\ufeff/gm, '');
  return text.endsWith('\n') ? text : `${text}\n`;
}

/** All of a stream such as stdin, stopping as soon as it is over the limit. */
export async function readAll(stream: AsyncIterable<Uint8Array>, file = 'stdin'): Promise<Buffer> {
  const chunks: Uint8Array[] = [];
  let bytes = 0;
  for await (const chunk of stream) {
    bytes += chunk.length;
    if (bytes > LIMITS.bytes) throw tooLarge(file);
    chunks.push(chunk);
  }
  return Buffer.concat(chunks);
}
