import type { Place, Pool } from '../model/fleet.ts';

export type PoolPlace = Place & { pool: Pool };

/** What one node takes of something that can run out: a quota, a range of addresses or a cluster's own limit. */
export interface Draw {
  /** As a finding's `subject` has it. */
  name: string;
  /** The same for every pool in the fleet that draws on it. */
  id: string;
  /** As a sentence begins with it. */
  title: string;
  /** Google writes -1 for no limit. */
  size: number;
  perNode: number;
  /** Google's figure for all that is taken of it, by anyone. */
  used?: number;
}

/** Why a limit cannot be worked out. */
export interface Gap {
  reason: string;
  /** The data that would close the gap. Where there is none, Google does not publish what is needed. */
  lacks?: 'quotas' | 'family quotas' | 'global quotas' | 'subnets' | 'machine types' | 'instance groups' | 'settings';
  /** Nobody asked Google for it, as with saved files. The other limits still give a figure, and this one is not checked. */
  isLeftOut?: boolean;
}

export function isGap(value: object): value is Gap {
  return 'reason' in value;
}
