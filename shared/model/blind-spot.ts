import { stableId } from './ids.ts';

export type BlindSpotCode =
  | 'no-credentials'
  | 'permission-denied'
  | 'api-disabled'
  | 'not-found'
  | 'rate-limited'
  | 'unavailable'
  | 'timeout'
  | 'deadline'
  | 'partial-listing'
  | 'no-match'
  | 'no-data'
  | 'passed-over'
  | 'unreadable'
  | 'too-large'
  | 'encrypted'
  | 'unsupported-format'
  | 'cannot-evaluate'
  | 'internal-error';

export interface Cause {
  code: BlindSpotCode;
  reason: string;
  advice: string;
  /** The one resource that it is about. A rule then has a blind spot for each. */
  resource?: string;
}

export interface Scope {
  /** As `folders/ID` or `organizations/ID`. Any project may be under it. */
  folders?: string[];
  projects?: string[];
  clusters?: string[];
  groups?: string[];
  states?: string[];
}

/** Something that could not be read or evaluated. It is never clean, never deleted and never resolved. */
export interface BlindSpot extends Cause {
  id: string;
  source: string;
  scope: Scope;
  /** For a failed read of a dataset, such as zones, its name. */
  dataset?: string;
}

/** The id leaves out the cause: a source that fails now one way and now another is one lasting blind spot. */
export function blindSpot(source: string, scope: Scope, { code, reason, advice }: Cause): BlindSpot {
  return { id: stableId('blind', source), code, source, scope, reason, advice };
}

/** Thrown by a reader that knows why its input is of no use. The text never quotes that input. */
export class Unreadable extends Error {
  readonly why: Cause;

  constructor(code: BlindSpotCode, reason: string, advice: string) {
    super(reason);
    this.why = { code, reason, advice };
  }
}

export function unlisted(project: string): Cause {
  return {
    code: 'no-data',
    reason: `No saved file lists the clusters of ${project}. A description speaks for one cluster, and an empty list names no project.`,
    advice: `Add what \`gcloud container clusters list --project=${project} --format=json\` prints to --live, or name only the projects to audit with --project.`,
  };
}

const STACK_LINES = 6;

/** A bug that is met while reading one source blinds that source only. */
export function bugCause({ stack = '' }: Error): Cause {
  const lines = stack.split('\n', STACK_LINES).map((line) => line.trim());
  return {
    code: 'internal-error',
    reason: 'A bug in gke-parity stopped it from being read.',
    advice: `Please report the bug, with this stack: ${lines.join(' ')}`,
  };
}
