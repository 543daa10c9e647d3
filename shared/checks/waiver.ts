// A waiver that has expired while it is still needed, or that matches nothing.
import { shortName } from '../attributes/catalogue.ts';
import type { Conclusions, Facts, MatrixCheck } from '../audit/check.ts';
import { fail, pass, type Result, unknown } from '../audit/result.ts';
import { counted } from '../base/text.ts';
import type { Waiver } from '../matrix/schema.ts';
import type { Finding } from '../model/finding.ts';

declare module '../model/finding.ts' {
  interface FieldsByKind {
    waiver: object;
  }
}

/** An audit cannot tell whether a waiver for one of these is still needed. */
const ONLY_IN_PLANS = new Set<Waiver['kind']>(['plan', 'ignored_code']);

function describe({ id, kind, group, role, cluster, pool, subject, attribute }: Waiver): string {
  const what = [id, kind, attribute?.[0] && shortName(attribute[0].path), subject].filter(Boolean).join(' ');
  const where = [group && `group ${group}`, role && `role ${role}`, cluster, pool && `pool ${pool}`]
    .filter(Boolean)
    .join(', ');
  return [what || 'everything', where].filter(Boolean).join(' in ');
}

/** A note for a waiver that matches nothing, and a warning for one that has expired with findings `stillOpen`. */
function notice({ fleet }: Facts, waiver: Waiver, stillOpen: Finding[]): Result<'waiver'> {
  const [first] = stillOpen;
  const remarks = [waiver.reason, waiver.owner && `owner: ${waiver.owner}`].filter(Boolean).join('; ');
  const named = `The waiver for ${describe(waiver)} (${remarks})`;
  const where = {
    cluster: fleet.get(fleet.resolve(waiver.cluster ?? ''))?.id ?? first?.cluster,
    group: waiver.group ?? first?.group,
    subject: describe(waiver),
    rules: [waiver.lines?.['']],
  };
  if (!first)
    return fail({
      ...where,
      against: ['matrix'],
      severity: 'info',
      message: `${named} matches nothing.`,
      advice:
        waiver.value === undefined
          ? 'Delete it.'
          : 'Its finding is gone, or the value is no longer the one it accepts. Delete it.',
    });
  return fail({
    ...where,
    against: ['matrix'],
    declared: waiver.until,
    message: `${named} expired on ${waiver.until}, with ${counted(stillOpen.length, 'finding')} still open.`,
    advice: 'Fix what it covered, or give it a new date.',
  });
}

function review(facts: Facts, { blindSpots, waivers: { used, expired } }: Conclusions): Result<'waiver'>[] {
  // What a waiver is for may lie in a blind spot, or be a finding that a plan's check does not look for.
  const sawEverything = blindSpots.length === 0 && !facts.plan;
  const notices = (facts.matrix.waivers ?? [])
    .filter((each) => expired.has(each) || (sawEverything && !used.has(each) && !ONLY_IN_PLANS.has(each.kind)))
    .map((each) => notice(facts, each, expired.get(each) ?? []));
  return [...notices, blindSpots.length > 0 ? unknown({}) : pass({})];
}

export const waiver: MatrixCheck<'waiver'> = {
  kind: 'waiver',
  heading: () => 'waiver needs attention',
  severity: 'warning',
  review,
};
