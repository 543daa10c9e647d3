// The pull request check against `terraform apply`: it must say what an audit says afterwards, or that it cannot tell.
import { expect, test } from 'vitest';
import { useStandIn } from '../support/audits.ts';
import { providerVersions } from '../support/terraform.ts';
import { planAndApply } from './plans/apply.ts';
import { allCases } from './plans/cases.ts';
import { LAYOUTS } from './plans/code.ts';
import { compareWithApply } from './plans/compare.ts';

const standIn = useStandIn();
const layouts = Object.keys(LAYOUTS);
const providers = providerVersions().filter((version) => Number.parseInt(version, 10) >= 5);

test.each(providers)('with provider %s, the check says what an audit says after the apply', async (version) => {
  // Each provider meets each change in another layout.
  const turn = 2 * providers.indexOf(version);
  const cases = allCases(version).map((each, at) => ({
    layout: layouts[(at + Math.floor(at / layouts.length) + turn) % layouts.length],
    ...each,
  }));
  const { disagreements, blind, quiet } = await compareWithApply(
    standIn,
    cases,
    await planAndApply(standIn, version, cases),
  );
  expect(disagreements).toEqual([]);
  expect(quiet).toBeLessThan(cases.length / 3);
  console.log(
    `provider ${version}: ${cases.length} changes, ${blind} with a blind spot, ${quiet} that move no finding`,
  );
});
