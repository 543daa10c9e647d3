import { listed } from '../base/text.ts';
import type { Finding } from '../model/finding.ts';

export interface FixStep {
  label: string;
  /** A command or Terraform code. Code may have several lines. */
  code: string;
}

const DISRUPTIONS = {
  'replaces nodes': 'Changing it replaces the nodes.',
  'needs a new pool': 'GKE cannot change it in place, so it needs a new pool.',
};

/** The ways to end a finding. Drift has two: put the old value back, or keep the new one in the code. */
export function fixSteps({ fix }: Pick<Finding, 'fix'>): FixStep[] {
  if (!fix) return [];
  const { gcloud, terraform, keep } = fix;
  const steps = [
    { label: keep && keep === terraform ? 'put back' : 'run', code: gcloud },
    { label: 'in code', code: terraform === keep ? undefined : terraform },
    { label: gcloud || (terraform && terraform !== keep) ? 'or keep' : 'keep', code: keep },
  ];
  return steps.filter((step): step is FixStep => step.code !== undefined);
}

/** Where in the code to mend it. */
export function codeText({ fix }: Pick<Finding, 'fix'>): string | undefined {
  if (!fix?.code) return undefined;
  const { file, line, input, unset, reaches } = fix.code;
  const others = reaches ? `. An edit there also reaches ${listed(reaches, 8)}.` : '';
  return `${file}:${line}, ${input}${unset ? ' (not set yet)' : ''}${others}`;
}

/** What to know before taking a step. */
export function fixCaution({ fix }: Pick<Finding, 'fix'>): string | undefined {
  return [fix?.disruption && DISRUPTIONS[fix.disruption], fix?.note].filter(Boolean).join(' ') || undefined;
}
