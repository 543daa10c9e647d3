// Turns version 1 of the ledger and of its journal into version 2. What it does not recognise, it leaves for the reader to refuse.
import * as z from 'zod';
import { dig } from '../../base/json.ts';
import { mapValues } from '../../base/map-values.ts';
import { projectOf } from '../../model/ids.ts';
import { text } from '../stored-shapes.ts';

const name = text.nullish();
const finding = z.looseObject({ kind: text, group: name, cluster: name, subject: name });
const tracked = z.looseObject({
  finding,
  routed_to: text.optional(),
  /** The severity at which it was logged for paging, while Slack was yet to be told. */
  logged: text.optional(),
  /** Absent in the first release, which showed some values otherwise. */
  spelling: z.number().optional(),
});
const told = z.record(text, z.object({ severity: text, fingerprint: text }));
const incident = z.looseObject({ told, digest: text });

const version1 = z.looseObject({
  version: z.literal(1),
  open: z.record(text, tracked),
  closed: z.record(text, z.looseObject({ untold: tracked.optional() })),
  incidents: z.record(text, incident),
  unconfirmed: z.record(text, told),
});

type Tracked = z.infer<typeof tracked>;
type Version1 = z.infer<typeof version1>;

const PROBLEM_TOPICS = new Map([
  ['blind-spot', 'blind spots'],
  ['broken-matrix', 'broken matrix'],
  ['over-limit', 'audit over its limit'],
]);

function incidentOf({ finding: { kind, group, cluster, subject }, routed_to: channel }: Tracked): string {
  const place = group ? `group ${group}` : cluster ? `project ${projectOf(cluster)}` : 'the matrix';
  const topic = PROBLEM_TOPICS.get(kind) ?? (kind === 'rollout' ? `rollout ${subject}` : place);
  return channel === undefined ? topic : `to ${channel}: ${topic}`;
}

/** A problem of the audit was stored as a finding. */
function problemOf({ id, kind, severity, message, advice, subject }: Tracked['finding']): object {
  return { id, kind, severity, message, advice, source: subject ?? undefined };
}

function alertOf({ finding: about, ripe, scope, routed_to: channel, spelling, ...rest }: Tracked): object {
  return {
    ...rest,
    about: PROBLEM_TOPICS.has(about.kind) ? { ...problemOf(about), scope } : about,
    firing: ripe,
    route: channel && { channel },
    // A tie stood for all the keys of a map, and for all the rows of a role.
    inexact: spelling === undefined || (about.kind === 'divergence' && !about.cluster) || undefined,
  };
}

function slackReceipt({ incidents, unconfirmed, open }: Version1, key: string): object {
  const [posted, sent] = [incidents[key], unconfirmed[key]];
  const shows = Object.entries({ ...sent, ...posted?.told }).map(([id, entry]): [string, object] => {
    const [confirmed, doubtful] = [posted?.told[id], sent?.[id]];
    if (!sent || JSON.stringify(confirmed) === JSON.stringify(doubtful)) return [id, entry];
    return [id, { ...entry, doubt: confirmed && doubtful ? 'value' : 'presence' }];
  });
  // The first release hashed its messages otherwise.
  const isFirstRelease = shows.some(([id]) => open[id] && open[id].spelling === undefined);
  return {
    shows: Object.fromEntries(shows),
    unconfirmed: sent !== undefined || posted?.digest === '' || undefined,
    slack: posted && { ...posted, digest: isFirstRelease ? undefined : posted.digest },
  };
}

/** Findings were logged for paging before Slack was called. */
function logReceipts({ incidents, unconfirmed, open }: Version1): [string, object][] {
  const logged = new Map(Object.entries(mapValues(incidents, (each) => ({ ...each.told }))));
  for (const [key, sent] of Object.entries(unconfirmed)) logged.set(key, { ...logged.get(key), ...sent });
  for (const [id, each] of Object.entries(open)) {
    if (!each.logged) continue;
    const key = incidentOf(each);
    logged.set(key, Object.assign(logged.get(key) ?? {}, { [id]: { severity: each.logged, fingerprint: '' } }));
  }
  return [...logged].map(([key, shows]) => [`log|${key}`, { shows }]);
}

export function migratedLedger(document: unknown): unknown {
  const old = dig(document, ['version']) === 1 && version1.safeParse(document).data;
  if (!old) return document;
  const keys = Object.keys({ ...old.incidents, ...old.unconfirmed });
  return {
    ...old,
    version: 2,
    last_known: { channel: old.default_channel },
    open: mapValues(old.open, alertOf),
    closed: mapValues(old.closed, ({ untold, ...rest }) => ({ ...rest, last: untold && alertOf(untold) })),
    receipts: Object.fromEntries([
      ...keys.map((key) => [`slack|${key}`, slackReceipt(old, key)] as const),
      ...logReceipts(old),
    ]),
    slack: { superseded: old.superseded, expiry_notices: old.expiry_notices ?? {} },
  };
}

const header1 = z.looseObject({ version: z.literal(1), keys: z.array(text) });

/** A journal entry named Slack's incidents alone. */
export function migratedJournalHeader(document: unknown): unknown {
  const old = header1.safeParse(document).data;
  return old ? { ...old, version: 2, keys: old.keys.map((key) => `slack|${key}`) } : document;
}
