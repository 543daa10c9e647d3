// What a fix does to running workloads, besides replacing nodes. A fix with no caution reads as safe.
import { isDeepStrictEqual } from 'node:util';
import { mostNodes } from '../attributes/pool-capacity.ts';
import { valueText } from '../attributes/value-text.ts';
import { rawText } from '../base/json.ts';
import { listed } from '../base/text.ts';
import { isCustomType } from '../gke/machines.ts';
import { hasChannel, isOffered, NO_CHANNEL_ENDS } from '../gke/refusals.ts';
import { nodesNow } from '../gke/usage.ts';
import { mapOf, type Place, recordsOf, resourceOf, stringsOf, type Values } from '../model/fleet.ts';

type Caution = (wanted: Values, live: Values, place: Place) => string | false | undefined;

function without<Item>(items: Item[], others: Item[]): Item[] {
  return items.filter((item) => !others.some((other) => isDeepStrictEqual(item, other)));
}

function about(items: string[], sentence: (names: string) => string): string | false {
  return items.length > 0 && sentence(listed(items));
}

/** By the setting, or by the block whose settings share one command. */
const CAUTIONS: Record<string, Caution> = {
  node_count: (wanted, live, { pool }) =>
    Object.values(pool?.nodesByZone ?? [live.node_count]).some(
      (nodes) => Number(nodes) > Number(wanted.node_count ?? 0),
    ) && 'It drains and deletes nodes that GKE picks at random.',
  autoscaling: (wanted, _live, place) => {
    const most = place.pool && mostNodes({ ...place, pool: { ...place.pool, values: wanted } });
    return (
      Boolean(wanted.autoscaling) &&
      place.pool &&
      nodesNow(place.pool).most > (most ?? Infinity) &&
      'The autoscaler may drain and delete the nodes above the new maximum.'
    );
  },
  node_locations: (wanted, live) =>
    about(
      without(stringsOf(live.node_locations), stringsOf(wanted.node_locations)),
      (zones) => `It deletes the nodes in ${zones}.`,
    ),
  'node_config.machine_type': (wanted, _live, { compute }) => {
    const type = rawText(wanted['node_config.machine_type']);
    const unread = stringsOf(wanted.node_locations).filter((zone) => isOffered(compute, type, zone) === undefined);
    return !isCustomType(type) && about(unread, (zones) => `First check that ${type} is offered in ${zones}.`);
  },
  'node_config.taint': (wanted, live) => {
    const [next, present] = [wanted, live].map((values) =>
      recordsOf(values['node_config.taint'])
        .filter(({ effect }) => rawText(effect).toUpperCase() === 'NO_EXECUTE')
        .map(({ key, value }) => valueText([{ key, value: value ?? '', effect: 'NO_EXECUTE' } as Values])),
    ) as [string[], string[]];
    return about(without(next, present), (taints) => `It evicts every running pod that does not tolerate ${taints}.`);
  },
  'node_config.tags': (wanted, live) =>
    about(
      without(stringsOf(live['node_config.tags']), stringsOf(wanted['node_config.tags'])),
      (tags) => `It drops ${tags} from the tags, so firewall rules and routes on that stop matching the nodes.`,
    ),
  'node_config.labels': (wanted, live) => {
    const next = mapOf(wanted['node_config.labels']);
    return about(
      Object.entries(mapOf(live['node_config.labels'])).flatMap(([key, value]) => (next[key] === value ? [] : key)),
      (keys) =>
        `It drops or changes ${keys} in the labels, so new pods that select on that no longer land on these nodes.`,
    );
  },
  'release_channel.channel': (wanted) =>
    hasChannel(wanted)
      ? "The channel must offer the cluster's version."
      : `GKE lets only its earlier customers leave the channels, and moves such clusters to Stable on ${NO_CHANNEL_ENDS}.`,
};

export function cautionOn(place: Place, path: string, wanted: Values): string | undefined {
  const caution = CAUTIONS[path.startsWith('autoscaling.') ? 'autoscaling' : path];
  return caution?.(wanted, resourceOf(place).values, place) || undefined;
}
