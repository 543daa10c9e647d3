// Short ways to write a small fleet and its one group, and to ask for all that an audit says of them.
import { gist, reportOf } from './audits.ts';
import { cluster } from './clusters.ts';

export const IDS = ['acme/us-east1/a', 'acme/us-west1/b', 'acme/us-east4/c'];
export const BIG = { machineType: 'n2-standard-16' };
export const SMALL = { machineType: 'n2-standard-4' };
export const fleet = (...changes) => changes.map((each, at) => cluster(IDS[at], { rbacBindingConfig: {}, ...each }));
export const pools = (configs) => ({
  pools: Object.fromEntries(Object.entries(configs).map(([name, each]) => [name, { config: each }])),
});
export const group = (rules, rest = '') => `groups:\n  g: { select: {}, ${rules} }\n${rest}`;
export const role = (rules) => group(`pools: { main: { ${rules} } }`);

/** All that the report says: findings, notes, and what was not checked. */
export async function said(live, matrix, states) {
  const report = await reportOf({ live, matrix, states });
  const notes = report.findings.filter(({ severity }) => severity === 'info');
  return [
    ...gist(report),
    ...notes.map(({ kind, subject }) => `note ${kind} ${subject}`),
    ...report.skipped.map(({ source }) => source),
  ];
}
