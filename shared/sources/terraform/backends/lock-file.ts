// The small JSON file that Terraform writes while it holds a state's lock.
import type { Readable } from 'node:stream';
import { dig, rawText } from '../../../base/json.ts';
import { MIB } from '../../../base/quantities.ts';
import { parseJson, readText } from '../../../io/text-file.ts';
import type { StateLock } from '../../../model/terraform.ts';

export function isLockFile(name: string): boolean {
  return /\.(?:tflock|lock\.info)$/.test(name);
}

/** A damaged file is no lock. */
export async function parseLock(bytes: Readable): Promise<StateLock | undefined> {
  const document = parseJson(await readText(bytes, MIB));
  const field = (name: string): string => rawText(dig(document, [name]));
  const [operation, created, who] = [field('Operation'), Date.parse(field('Created')), field('Who')];
  return operation && !Number.isNaN(created) ? { operation, created, ...(who && { who }) } : undefined;
}
