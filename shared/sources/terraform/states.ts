import type { Readable } from 'node:stream';
import pLimit from 'p-limit';
import { MIB } from '../../base/quantities.ts';
import { shownAddress } from '../../io/addresses.ts';
import { OverLimit } from '../../io/audit-size.ts';
import { excludedBy, type Pattern } from '../../io/inputs.ts';
import type { Run } from '../../io/run.ts';
import { refuseOver } from '../../io/text-file.ts';
import { type BlindSpot, blindSpot, type Cause, Unreadable } from '../../model/blind-spot.ts';
import { byText } from '../../model/ids.ts';
import type { State, States } from '../../model/terraform.ts';
import type { Backend, ListedState } from './backends/backend.ts';
import { backendFor } from './backends/index.ts';
import { isLockFile } from './backends/lock-file.ts';
import { DOCUMENT_LIMIT, parseDocument } from './document.ts';
import { reducer, stateOf } from './state.ts';

const LARGE = 4 * MIB;

/** Large states take turns, so that memory does not grow with their number. */
const largeStates = pLimit(2);
const smallStates = pLimit(32);

interface ParsedState {
  state: State;
  version?: string;
}

/** The states of the last run by address, so that a warm instance downloads only those that changed. */
let parsedBefore = new Map<string, ParsedState>();

async function parseState(run: Run, listed: ListedState): Promise<ParsedState> {
  const held = parsedBefore.get(listed.source);
  if (held?.version && held.version === listed.version) return held;
  refuseOver(DOCUMENT_LIMIT, listed.size);
  const queue = (listed.size ?? 0) > LARGE ? largeStates : smallStates;
  return queue(async () => {
    const consume = (bytes: Readable): Promise<unknown> => {
      let records = 0;
      return parseDocument(
        bytes,
        reducer(listed.source, () => run.auditSize?.foresee('clusters and pools in states', ++records)),
      );
    };
    const opened = await listed.open(consume, held?.version);
    if (opened === 'unchanged') return held as ParsedState;
    return { state: stateOf(opened.result, listed.source), version: opened.version ?? listed.version };
  });
}

const EMPTY: Cause = {
  code: 'passed-over',
  reason: 'It is empty, as Terraform leaves a state that has moved to another backend.',
  advice: 'Delete it, or list it under terraform.exclude. If it should hold resources, restore an earlier version.',
};

/** Copies and backups of one state share its lineage, and the newest has the highest serial. */
function byAge(states: State[]): Pick<States, 'read' | 'olderCopies'> {
  const highest = new Map<string | undefined, number>();
  for (const { lineage, serial } of states) highest.set(lineage, Math.max(serial, highest.get(lineage) ?? 0));
  const isNewest = ({ lineage, serial }: State): boolean => !lineage || serial === highest.get(lineage);
  return { read: states.filter(isNewest), olderCopies: states.filter((state) => !isNewest(state)) };
}

/** `all` is for a caller that reads an audit's addresses one at a time. */
export async function readStates(run: Run, patterns: Pattern[], exclude: Pattern[], all = patterns): Promise<States> {
  const blindSpots: BlindSpot[] = [];
  const skipped: BlindSpot[] = [];
  const failed = (backend: Backend, source: string, error: unknown): [] => {
    blindSpots.push(blindSpot(source, { states: [source] }, backend.causeOf(error, source)));
    return [];
  };
  const addresses = all.map(({ glob }) => glob);
  const isExcluded = excludedBy(exclude);
  const list = async (pattern: Pattern): Promise<ListedState[]> => {
    const backend = backendFor(pattern.glob);
    try {
      const kept = (await backend.list(run, pattern, addresses)).filter(
        (each) => !isExcluded(each) && !isLockFile(each.source),
      );
      // An empty file among states is a leftover. If an address yields nothing else, it is read, and is a blind spot.
      const empty = kept.every(({ size }) => size === 0) ? [] : kept.filter(({ size }) => size === 0);
      skipped.push(...empty.map(({ source, whyEmpty = EMPTY }) => blindSpot(source, { states: [source] }, whyEmpty)));
      if (kept.length > 0) return empty.length > 0 ? kept.filter(({ size }) => size !== 0) : kept;
      throw new Unreadable(
        'no-match',
        'All that matches it is excluded, or a lock.',
        'Correct the glob, or remove it.',
      );
    } catch (error) {
      return failed(backend, shownAddress(pattern.glob), error);
    }
  };
  const found = await Promise.all(patterns.map(list));
  const listed = [...new Map(found.flat().map((each) => [each.source, each])).values()];

  const parsed = new Map<string, ParsedState>();
  let done = 0;
  const read = async (each: ListedState): Promise<State[]> => {
    try {
      // A lock only delays alerts, so one that cannot be read counts as none.
      const [{ state, version }, lock] = await Promise.all([
        parseState(run, each),
        each.readLock?.().catch(() => undefined),
      ]);
      const records = state.resources.reduce((sum, { inlinePools = [] }) => sum + 1 + inlinePools.length, 0);
      run.auditSize?.add('clusters and pools in states', records);
      if (version) parsed.set(each.source, { state, version });
      return [lock ? { ...state, lock } : state];
    } catch (error) {
      if (error instanceof OverLimit) throw error;
      return failed(backendFor(each.source), each.source, error);
    } finally {
      run.progress?.('states', ++done, listed.length);
    }
  };
  const states = await Promise.all(listed.map(read));
  parsedBefore = parsed;
  const sorted = states.flat().sort((a, b) => byText(a.source, b.source));
  return { given: patterns.length > 0, ...byAge(sorted), blindSpots, skipped };
}
