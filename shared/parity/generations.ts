// A rollout may build new pools beside the old ones, under other names. Old and new then share a row.
import { groupedBy } from '../base/grouped.ts';
import type { Rollout } from '../matrix/rollouts.ts';
import { resourceOf } from '../model/fleet.ts';
import type { Member } from './members.ts';
import type { Distance } from './pairing.ts';
import type { Peer } from './peers.ts';
import { holdsSide, type Rollouts, type RolloutSide } from './rollouts.ts';

interface Generation {
  rollout: Rollout;
  side: RolloutSide;
}

function generationsOf({ rolloutsOn }: Rollouts, { place }: Peer): Generation[] {
  return (rolloutsOn.get(resourceOf(place)) ?? []).flatMap((rollout) =>
    (['from', 'to'] as const)
      .filter((side) => (rollout.role ?? rollout.pool) && rollout.moves.every((move) => holdsSide(place, move, side)))
      .map((side) => ({ rollout, side })),
  );
}

export class Generations {
  readonly #of: Map<Peer, Generation[]>;
  readonly #byMember: Map<Member, Peer[]>;

  constructor(rollouts: Rollouts, peers: Peer[]) {
    const moving = peers.filter(({ place }) => rollouts.rolloutsOn.has(resourceOf(place)));
    this.#of = new Map(moving.map((peer) => [peer, generationsOf(rollouts, peer)]));
    this.#byMember = groupedBy(moving, ({ member }) => member);
  }

  isInRollout(peer: Peer): boolean {
    return this.#of.has(peer);
  }

  /** Whether the first has a rollout's new values, and the second its old ones. */
  succeeds(newer: Peer, older: Peer): boolean {
    const isLeftBy = ({ rollout }: Generation): boolean =>
      this.#of.get(older)?.some((each) => each.rollout === rollout && each.side === 'from') ?? false;
    return this.#of.get(newer)?.some((each) => each.side === 'to' && isLeftBy(each)) ?? false;
  }

  areOldAndNew(a: Peer, b: Peer): boolean {
    return this.succeeds(a, b) || this.succeeds(b, a);
  }

  /** Whether it is as like an old pool of its cluster as it is like its namesakes. Its name then says nothing of its row. */
  isBesideOld(peer: Peer, namesakes: Peer[], distance: Distance): boolean {
    const namesake = namesakes.find((other) => other !== peer);
    const most = namesake ? distance(peer, namesake) : Infinity;
    const isOld = (other: Peer): boolean => this.succeeds(peer, other) && distance(peer, other) <= most;
    return this.#byMember.get(peer.member)?.some(isOld) ?? false;
  }

  /** Moves a pool out of a row that some clusters lack, to the pool of its own cluster that it replaces or gives way to. */
  folded(rows: Peer[][], clusters: number, distance: Distance): Peer[][] {
    if (this.#of.size === 0) return rows;
    const rowOf = new Map(rows.flatMap((row) => row.map((peer) => [peer, row] as const)));
    const taken = new Set<Peer>();
    for (const row of rows.filter(({ length }) => length < clusters).sort((a, b) => a.length - b.length)) {
      for (const peer of row.filter((each) => !taken.has(each))) {
        const isTwin = (other: Peer): boolean =>
          !taken.has(other) &&
          (rowOf.get(other)?.length ?? 0) >= row.length &&
          this.areOldAndNew(peer, other) &&
          distance(peer, other) < 1;
        const twin = this.#byMember.get(peer.member)?.find(isTwin);
        if (!twin) continue;
        rowOf.set(peer, rowOf.get(twin) as Peer[]);
        taken.add(peer).add(twin);
      }
    }
    return [...groupedBy([...rowOf.keys()], (peer) => rowOf.get(peer)).values()];
  }
}
