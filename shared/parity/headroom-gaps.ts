// Why it cannot be told how far a pool can grow, and what would tell.
import { headroomAt } from '../attributes/pool-capacity.ts';
import { firstGap } from '../gke/headroom.ts';
import type { Cause } from '../model/blind-spot.ts';
import type { Gap } from '../gke/draw.ts';
import { FleetIndex } from '../model/fleet-index.ts';
import type { Place } from '../model/fleet.ts';

/** What must be read to work out how far pools can grow. */
export const HEADROOM_DATASETS = [
  'quotas',
  'family quotas',
  'global quotas',
  'subnets',
  'machine types',
  'instance groups',
];

const DUMPS = {
  quotas: 'compute regions list',
  'family quotas': 'quotas info list --service=compute.googleapis.com',
  'global quotas': 'compute project-info describe',
  subnets: 'compute networks subnets list',
  'machine types': 'compute machine-types list',
  'instance groups': 'compute instance-groups managed list',
};

const NO_MAXIMUM: Gap = { reason: 'Its maximum is not known.', lacks: 'settings' };

export function headroomGap(place: Place): Gap {
  const headroom = headroomAt(place);
  return (headroom && firstGap(headroom.binding.filter(({ least }) => least < headroom.most))) ?? NO_MAXIMUM;
}

export function causeOfGap(fleet: FleetIndex, { cluster: { project } }: Place, { reason, lacks }: Gap): Cause {
  const code = 'cannot-evaluate';
  if (!lacks) return { code, reason, advice: 'Its other limits were checked. Look this one up in the Cloud console.' };
  if (lacks === 'settings')
    return { code, reason, advice: 'For a plan, set it in the Terraform code. Otherwise, take a new snapshot.' };
  const failed = fleet.failedRead(lacks, lacks === 'subnets' ? undefined : project);
  if (failed) return { code, reason: `${reason} ${failed.reason}`, advice: failed.advice };
  const dump = `With --live, add what \`gcloud ${DUMPS[lacks]} --project=${project} --format=json\` prints.`;
  const failsOpen = lacks === 'quotas' ? ' Google sometimes answers without its quotas; a later run may get them.' : '';
  return { code, reason, advice: dump + failsOpen };
}
