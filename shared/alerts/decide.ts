// Decides what to send, by comparing the open findings with what Slack was last given. It does no I/O.
import { worstFirst } from '../audit/findings.ts';
import { groupedBy } from '../base/grouped.ts';
import type { Matrix } from '../matrix/schema.ts';
import { rank } from '../model/fleet.ts';
import { byText } from '../model/ids.ts';
import type { Closed, Incident, Ledger, Notified, Tracked } from '../store/ledger.ts';
import { currentAck } from './acknowledge.ts';
import { digestOf, fingerprintOf } from './fingerprint.ts';
import { labelOf } from './labels.ts';
import { asRollout, type RolloutFinding } from './rollouts.ts';
import { incidentOf, NO_AUDIT, type Route, routeOf } from './routes.ts';

/** How many new messages one run may post. */
export const MAX_NEW_MESSAGES = 10;

export interface News {
  added: Tracked[];
  changed: Tracked[];
  closed: Closed[];
  /** If a reminder is due, the findings that nobody has acknowledged. */
  reminder: Tracked[];
}

/** Everything that one run has to send about one incident. */
export interface IncidentUpdate {
  key: string;
  channel?: string;
  /** The incident as the ledger has it. */
  before?: Incident;
  /** True to post a new message. False to edit the existing one, and reply to it if there is news. */
  needsNewMessage: boolean;
  open: Tracked[];
  /** If the incident is a rollout, its finding as last seen. */
  rollout?: RolloutFinding;
  /** What to record in the ledger once the update is delivered. */
  notified: Notified;
  closed: Incident['closed'];
  digest: string;
  /** What to reply in the thread. Left out when the message only needs an edit. */
  news?: News;
  /** Whether the reply also appears in the channel. */
  broadcast: boolean;
  /** An earlier post got no answer, so the channel may hold a message that we cannot edit. */
  mayRepeat: boolean;
  /** False where the matrix has turned reminders off. */
  reminds: boolean;
  /** Until when a reaction has stopped the reminders. */
  snoozedUntil?: string;
}

/** A rollout has its message whatever its severity, until it is complete. */
function belongsInMessage({ finding }: Tracked, route: Route): boolean {
  const rollout = asRollout(finding);
  return rollout ? rollout.live.stage !== 'complete' : rank(finding.severity) >= rank(route.min_severity);
}

function notifiedOf(open: Tracked[]): Notified {
  return Object.fromEntries(
    open.map(({ finding, first_seen }) => {
      const { id, severity, caused_by } = finding;
      return [id, { label: labelOf(finding), severity, fingerprint: fingerprintOf(finding), first_seen, caused_by }];
    }),
  );
}

function howClosed(ledger: Ledger, key: string, id: string): Omit<Closed, 'label'> {
  const stillOpen = ledger.open[id];
  // An expired waiver becomes a mere note once the finding that it covered is gone.
  if (stillOpen?.finding.kind === 'waiver' && stillOpen.finding.severity === 'info') return { how: 'fixed' };
  if (stillOpen) return { how: incidentOf(stillOpen) === key ? 'below the threshold' : 'moved' };
  const { how = 'no longer audited', detail } = ledger.closed[id] ?? {};
  return { how, detail };
}

/** What was in the message and is no longer. A finding that closes together with its cause is not mentioned. */
function justClosed(ledger: Ledger, key: string, before: Notified, after: Notified): [string, Closed][] {
  const hasClosed = (id = ''): boolean => id in before && !(id in after);
  return Object.entries(before)
    .filter(([id, { caused_by }]) => hasClosed(id) && !hasClosed(caused_by))
    .map(([id, { label }]) => [id, { label, ...howClosed(ledger, key, id) }]);
}

function snoozedUntil({ snooze }: Incident, now: number): string | undefined {
  return snooze && now < Date.parse(snooze.until) ? snooze.until : undefined;
}

function isReminderDue(incident: Incident, { remind }: Route, now: number): boolean {
  const lastLook = snoozedUntil(incident, now) && incident.snooze?.checked_at;
  return remind > 0 && [incident.announced_at, lastLook].every((time) => !time || now - Date.parse(time) >= remind);
}

/** A reply goes to the channel too when something becomes critical, or when a rollout goes wrong. */
function isUrgent({ finding }: Tracked, route: Route, earlier?: Notified[string]): boolean {
  if (asRollout(finding)) return rank(finding.severity) >= rank(route.min_severity);
  return finding.severity === 'critical' && earlier?.severity !== 'critical';
}

function rolloutOf(ledger: Ledger, tracked: Tracked[], shown: Notified): IncidentUpdate['rollout'] {
  const [id = ''] = Object.keys(shown);
  return asRollout((tracked[0] ?? ledger.open[id] ?? ledger.closed[id]?.unnotified)?.finding);
}

function updateFor(
  ledger: Ledger,
  matrix: Matrix,
  key: string,
  tracked: Tracked[],
  now: number,
): IncidentUpdate | undefined {
  const before = ledger.incidents[key];
  const shown = before?.notified ?? ledger.unconfirmed[key];
  const rollout = rolloutOf(ledger, tracked, shown ?? {});
  const route = routeOf(matrix, key, rollout?.group);
  const open = tracked
    .filter((each) => belongsInMessage(each, route) && (each.firing || shown?.[each.finding.id]))
    .map((each) => ({ ...each, ack: currentAck(each, now) }))
    .sort((a, b) => worstFirst(a.finding, b.finding));
  if (!shown && open.length === 0) return undefined;

  const notified = notifiedOf(open);
  const wasShown = ({ finding, first_seen }: Tracked): boolean => shown?.[finding.id]?.first_seen === first_seen;
  const hasChanged = ({ finding: { id, severity } }: Tracked): boolean =>
    shown?.[id]?.fingerprint !== notified[id]?.fingerprint || shown?.[id]?.severity !== severity;
  const closings = justClosed(ledger, key, shown ?? {}, notified);
  const news = {
    added: open.filter((each) => !wasShown(each)),
    changed: open.filter((each) => wasShown(each) && hasChanged(each)),
    closed: closings.map(([, each]) => each),
    reminder: before && !rollout && isReminderDue(before, route, now) ? open.filter(({ ack }) => !ack) : [],
  };
  const hasNews = Object.values(news).some((list) => list.length > 0);
  const closed = Object.fromEntries(
    [...Object.entries(before?.closed ?? {}), ...closings].filter(([id]) => !notified[id]),
  );
  const snoozed = before && snoozedUntil(before, now);
  const digest = digestOf(open, closed, snoozed);
  const needsNewMessage = !before || (open.length > 0 && route.channel !== undefined && before.route !== route.channel);
  if (!needsNewMessage && !hasNews && digest === before.digest) return undefined;

  return {
    key,
    channel: route.channel ?? before?.route,
    before,
    needsNewMessage,
    open,
    rollout,
    notified,
    closed,
    digest,
    news: hasNews ? news : undefined,
    broadcast:
      news.reminder.length > 0 ||
      news.added.some((each) => isUrgent(each, route)) ||
      news.changed.some((each) => isUrgent(each, route, shown?.[each.finding.id])),
    mayRepeat: !before && shown !== undefined,
    reminds: route.remind > 0,
    snoozedUntil: snoozed,
  };
}

/** Incidents are ordered by their worst severity, then by whether that finding is about a whole group, then by size. */
function weight({ open }: IncidentUpdate): number[] {
  const worst = open[0]?.finding;
  return [worst ? rank(worst.severity) : -1, Number(worst?.cluster === null), open.length];
}

function worstUpdateFirst(a: IncidentUpdate, b: IncidentUpdate): number {
  const differences = weight(b).map((part, at) => part - (weight(a)[at] ?? 0));
  return differences.find((difference) => difference !== 0) ?? byText(a.key, b.key);
}

/** The updates to send, worst first. Without a `matrix` there was no audit, and only the reason is sent, to the default channel. */
export function decide(ledger: Ledger, matrix: Matrix | undefined, now: number): IncidentUpdate[] {
  const byIncident = groupedBy(Object.values(ledger.open), incidentOf);
  const keys = matrix
    ? new Set([...byIncident.keys(), ...Object.keys({ ...ledger.incidents, ...ledger.unconfirmed })])
    : NO_AUDIT;
  const routing = matrix ?? { slack: { channel: ledger.default_channel } };
  return [...keys]
    .flatMap((key) => updateFor(ledger, routing, key, byIncident.get(key) ?? [], now) ?? [])
    .sort(worstUpdateFirst);
}
