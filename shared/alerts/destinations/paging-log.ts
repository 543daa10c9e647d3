// Slack pages nobody, so each incident is also logged, for Cloud Monitoring to page on.
import { rank } from '../../model/fleet.ts';
import { findingOf, isProblem, labelOf } from '../alert.ts';
import { arrived, type Destination, type Dispatch } from '../destination.ts';
import { incidentKey } from '../incidents.ts';
import { meetsThreshold } from '../routes.ts';
import { titleOf } from '../wording.ts';

/** An entry is about the worst of what is new in the incident, or has become worse. */
export function pagingLog({ run, routes }: Dispatch): Destination {
  return {
    id: 'log',
    name: 'The log',
    mostOpened: Infinity,
    isLocal: true,
    incidentOf: ({ about, route }) => incidentKey(about, route?.channel),
    announces: (alert) => meetsThreshold(routes, alert),
    outgoing(update) {
      const announced = [...update.news.added, ...update.news.risen];
      const [worst] = announced.sort((a, b) => rank(b.about.severity) - rank(a.about.severity));
      if (!worst) return undefined;
      const { about } = worst;
      const { group = null, cluster = null, pool = null, attribute = null } = findingOf(worst) ?? {};
      const title = isProblem(about) || update.open.length === 1 ? '' : `${titleOf(update.key, update.open)}. `;
      const message = `${title}${labelOf(about)}: ${about.message}`;
      const fields = {
        incident: update.key,
        findings: update.open.length,
        finding_id: about.id,
        finding_severity: about.severity,
        kind: about.kind,
        group,
        cluster,
        pool,
        attribute,
        name: routes.name ?? null,
      };
      return {
        opens: !update.receipt,
        preview: () => message,
        send() {
          run.log('WARNING', 'finding-announced', message, fields);
          return Promise.resolve(arrived(update));
        },
      };
    },
  };
}
