import { type Clock, clockFrom, systemClock } from '../base/clock.ts';
import type { AuditSize } from './audit-size.ts';
import type { Log } from './log.ts';
import type { Settings } from './settings.ts';

/** What every step of one run shares. */
export interface Run {
  settings: Settings;
  clock: Clock;
  /** The time that the report and the ledger go by. */
  startedAt: number;
  /** No call goes on past this time. */
  endsAt: number;
  log: Log;
  /** What must be done before the process ends, if it is interrupted. */
  cleanups: Set<() => Promise<void>>;
  /** What the run has used of a quota, in all its steps. */
  spent: { logReads: number };
  /** Set while an audit reads. What is read reports its size here. */
  auditSize?: AuditSize;
  /** Told of each finished read, for a progress line. */
  progress?: (what: 'projects' | 'states', done: number, of: number) => void;
}

export function startRun(settings: Settings, log: Log, now?: number): Run {
  const clock = now === undefined ? systemClock : clockFrom(now);
  const startedAt = now ?? clock.now();
  return {
    settings,
    clock,
    startedAt,
    endsAt: startedAt + settings.deadline,
    log,
    cleanups: new Set(),
    spent: { logReads: 0 },
  };
}

/** The share of the remaining time for optional look-ups. The rest is kept for the alerts. */
export const LOOK_UP_SHARE = 0.2;

/** The same run with an earlier end, so that a slow step leaves time for the ones after it. */
export function withShare(run: Run, share: number): Run {
  return { ...run, endsAt: run.clock.now() + timeLeft(run) * share };
}

export function timeLeft({ clock, endsAt }: Run): number {
  return endsAt - clock.now();
}
