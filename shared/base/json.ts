// Reads parsed JSON whose shape is not yet known.

export type Raw = Record<string, unknown>;

export function isRecord(value: unknown): value is Record<string, unknown> {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

/** What lies at these keys in parsed JSON, if anything. */
export function dig(from: unknown, keys: readonly string[]): unknown {
  let node = from;
  for (const key of keys) node = isRecord(node) ? node[key] : undefined;
  return node;
}

/** The content of a single block, which a state writes as a list of one. */
export function onlyBlock(value: unknown): Raw | undefined {
  const block: unknown = Array.isArray(value) ? value[0] : value;
  return isRecord(block) ? block : undefined;
}

export function rawRecords(value: unknown): Raw[] {
  return Array.isArray(value) ? value.filter(isRecord) : [];
}

export function rawText(value: unknown): string {
  return typeof value === 'string' ? value : '';
}
