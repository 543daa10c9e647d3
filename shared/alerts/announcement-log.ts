// Slack pages nobody. Each newly announced finding is also logged, for Cloud Monitoring to page on.
import type { Run } from '../io/run.ts';
import { rank, type Severity } from '../model/fleet.ts';
import type { Ledger } from '../store/ledger.ts';
import type { IncidentUpdate } from './decide.ts';
import { labelOf } from './labels.ts';

/** An incident's worst findings come first, and the first is enough to page. */
const MOST_ENTRIES = 100;

function noteLogged({ open }: Ledger, id: string, logged: Severity | undefined): void {
  const tracked = open[id];
  if (tracked) open[id] = { ...tracked, logged };
}

/** Once Slack has the update, the incident's own record says what has been announced. */
export function forgetLogged(ledger: Ledger, { open }: IncidentUpdate): void {
  for (const { finding } of open) noteLogged(ledger, finding.id, undefined);
}

/**
 * Logs the findings of an update that are new to the incident, or whose severity has risen. This comes before Slack is
 * called, so that an outage there cannot delay a page. `logged` keeps the runs that retry from paging again.
 */
export function logAnnouncements(run: Run, ledger: Ledger, { open, before }: IncidentUpdate, name?: string): void {
  const announced = open.filter(({ finding: { id, severity }, first_seen, logged = 'info' }) => {
    const earlier = before?.notified[id];
    const isKnown = earlier?.first_seen === first_seen && rank(earlier.severity) >= rank(severity);
    return !isKnown && rank(severity) > rank(logged);
  });
  for (const { finding } of announced) noteLogged(ledger, finding.id, finding.severity);
  for (const { finding } of announced.slice(0, MOST_ENTRIES)) {
    const { id, severity, kind, group, cluster, pool, attribute, message } = finding;
    run.log('WARNING', 'finding-announced', `${labelOf(finding)}: ${message}`, {
      finding_id: id,
      finding_severity: severity,
      kind,
      group,
      cluster,
      pool,
      attribute,
      name: name ?? null,
    });
  }
  const more = announced.length - MOST_ENTRIES;
  if (more > 0) run.log('INFO', 'findings-unlogged', `${more} more findings were announced. The report has them all.`);
}
