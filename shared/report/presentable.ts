import type { Past } from '../model/change.ts';
import type { Overview } from './overview.ts';
import type { Report } from './report.ts';

/** A report, and what its page shows besides. */
export interface Presentable {
  report: Report;
  /** Worked out only for those who ask. */
  overview: () => Overview;
  /** The text of the plan's code, by file. */
  code?: ReadonlyMap<string, string>;
  /** From the store's history. */
  past?: Past;
  /** Where the page will be read: at the function's `/` or `/latest`, as the store's newest page, or as a dated copy. */
  home?: 'live' | 'latest' | 'stored' | 'dated';
  /** For a page in the store. `latestPage` is the newest page's lasting address, if the store is a bucket. */
  store?: { location: string; latestPage?: string };
  /** When the page is served, so that it can say how old it is. */
  now?: number;
}

export function isServed({ home }: Presentable): boolean {
  return home === 'live' || home === 'latest';
}
