// What a plan's report leaves out, and what it says that it did not compare.
import { describe, expect, test } from 'vitest';
import { renderMarkdown } from '../../shared/report/markdown.ts';
import { reportOf } from '../support/audits.ts';
import { cluster, withConfig } from '../support/clusters.ts';
import { planFor, WEB } from './support.ts';

const EAST = 'acme/us-east1/east';

describe('what nothing compares', () => {
  const pools = (config, more) => cluster(WEB, { pools: { main: { config }, ...more } });
  const plans = planFor([pools({}), pools({ labels: { a: 'b' } }, { extra: {} })]);

  test('is a note if it is new, and not checked if it is changed', async () => {
    const { findings, skipped } = await reportOf({ live: [pools({})], plans, matrix: 'projects: [acme]' });
    expect(findings).toMatchObject([{ kind: 'plan', severity: 'info', pool: 'extra' }]);
    expect(skipped).toMatchObject([{ reason: `The plan changes ${WEB}/main, which no rule and no peer reaches.` }]);
  });

  test('is nothing under a baseline', async () => {
    const matrix = 'projects: [acme]\nbaseline: { pools: { expect: { machine_type: n2-standard-8 } } }';
    expect(await reportOf({ live: [pools({})], plans, matrix })).toMatchObject({ findings: [], skipped: [] });
  });
});

test("the comment leaves out other teams' waivers, findings and projects, and keeps its own group's", async () => {
  const LAKE = 'data/us-east1/lake';
  const live = [cluster(WEB), ...[EAST, LAKE].map((id) => withConfig(id, { spot: true, diskSizeGb: 20 }))];
  const group = (ids) => `{ clusters: [${ids}], pools: { main: { expect: { spot: false, disk_size_gb: 100 } } } }`;
  const matrix = `projects: [acme, data, unread]
groups: { ours: ${group([WEB, EAST])}, theirs: ${group([LAKE])} }
waivers: [{ attribute: spot, reason: Cheap }]`;
  const report = await reportOf({ live, plans: planFor([live[0], withConfig(WEB, { labels: { a: 'b' } })]), matrix });
  expect([report.waived.length, report.findings.length, report.skipped.length]).toEqual([2, 2, 1]);
  const comment = renderMarkdown(report);
  expect(comment).toMatch(/^### GKE parity: The plan keeps parity: 1 note, 1 waived\./);
  expect(comment).not.toMatch(/lake|unread/);
});
