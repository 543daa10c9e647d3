import type { Attribute } from '../attributes/types.ts';
import type { Shown } from '../model/finding.ts';
import type { Place, Value } from '../model/fleet.ts';
import type { Origin } from '../parity/members.ts';
import type { Result } from './result.ts';

/** One attribute in one place that differs from state, from the matrix, from peers, or from several of them. */
export interface Difference {
  place: Place;
  attribute: Attribute;
  /** The rules of the matrix that it breaks. */
  origins: Origin[];
  state?: boolean;
  matrix?: { declared: Shown };
  peers?: {
    value: Value | undefined;
    /** The start of a sentence, such as "3 peers have". */
    whose: string;
    row?: string;
    /** Set if the standard is the value that all last agreed on. */
    hasMoved?: 'alone' | 'out of its promotion';
    keys?: string[];
    /** What to take from which peer: the value or, of a map, each key that differs. */
    parts: { place: Place; value: Value | undefined }[];
    /** What was not read could not make another value the standard. */
    isCertain: boolean;
  };
}

/** What one comparison found. Differences become failing results once those of one attribute are merged. */
export interface Compared {
  results: Result<'divergence'>[];
  differences: Difference[];
}

export function combined(parts: Compared[]): Compared {
  return {
    results: parts.flatMap(({ results }) => results),
    differences: parts.flatMap(({ differences }) => differences),
  };
}
