export const MIB = 2 ** 20;
export const GIB = 2 ** 30;

const SUFFIXES: Record<string, number> = {
  '': 1,
  m: 1e-3,
  k: 1e3,
  M: 1e6,
  G: 1e9,
  T: 1e12,
  Ki: 2 ** 10,
  Mi: MIB,
  Gi: GIB,
  Ti: 2 ** 40,
};

/** A Kubernetes quantity such as 300m or 1.5Gi. */
export function parseQuantity(text: string): number | undefined {
  const [, amount, suffix = ''] = /^(\d+\.?\d*(?:e\d+)?|\.\d+) ?([kmMGT]|[KMGT]i)?$/.exec(text.trim()) ?? [];
  return amount ? rounded(Number(amount) * (SUFFIXES[suffix] ?? 1), 3) : undefined;
}

export function formatBytes(bytes: number): string {
  return Math.abs(bytes) < GIB ? `${Math.round(bytes / MIB)}Mi` : `${rounded(bytes / GIB, 2)}Gi`;
}

/** The ends of an estimate. They are equal where it is exact. */
export interface Range {
  low: number;
  high: number;
}

export function rangeText({ low, high }: Range, show: (amount: number) => string): string {
  return show(low) === show(high) ? show(low) : `${show(low)} to ${show(high)}`;
}

export function rounded(value: number, decimals: number): number {
  return Number(value.toFixed(decimals));
}
