import { legacyHookDecode } from '@exodus/bytes/encoding-lite.js';
import { MIB } from '../base/quantities.ts';
import { Unreadable } from '../model/blind-spot.ts';

/** UTF-8, or the UTF-16 that a byte order mark announces, as PowerShell's `>` writes it. */
export function decode(bytes: Uint8Array): string {
  return legacyHookDecode(bytes);
}

export function refuseOver(limit: number, size: number | undefined): void {
  if (size === undefined || size <= limit) return;
  throw new Unreadable('too-large', `It is larger than the limit of ${limit / MIB} MiB.`, 'Split it, or leave it out.');
}

export async function readText(bytes: AsyncIterable<Buffer>, limit: number): Promise<string> {
  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of bytes) {
    size += chunk.length;
    refuseOver(limit, size);
    chunks.push(chunk);
  }
  // YAML's parser does not take a lone carriage return for the end of a line.
  return decode(Buffer.concat(chunks)).replace(/\r(?!\n)/g, '\n');
}

/** Why a text is not JSON. The parser's own message would quote the text, which may hold secrets. */
export function whyNotJson(start: string): string {
  const text = start.trimStart();
  if (text === '') return 'It is empty.';
  if (text.startsWith('PK') || text.startsWith('\x1f')) return 'It is a zip or gzip archive, such as a binary plan.';
  if (text.includes('\0')) return 'It is binary, or UTF-16 without a byte order mark.';
  if (text.startsWith('version https://git-lfs')) return 'It is a Git LFS pointer.';
  if (/^<{7} /m.test(text)) return 'It has merge conflict markers.';
  return /^[[{]/.test(text) ? 'It is not valid JSON: it is cut short or damaged.' : 'It is not JSON.';
}

/** Undefined for a text that is not JSON. */
export function parseJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}
