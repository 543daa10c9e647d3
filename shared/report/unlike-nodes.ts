// What could keep a pod that runs on one pool's nodes from running on another's.
import { attributeAt, read } from '../attributes/catalogue.ts';
import { alike, betweenPeers, differingKeys, sameRecord } from '../attributes/compare.ts';
import { machineOf } from '../attributes/pool-derived.ts';
import type { Attribute } from '../attributes/types.ts';
import { valueText } from '../attributes/value-text.ts';
import { LOCAL_SSDS } from '../gke/hardware.ts';
import { gpusOf, REVOCABLE } from '../gke/machines.ts';
import { mapOf, type Place, recordsOf, resourceOf, UNKNOWN, type Value } from '../model/fleet.ts';

/** Whether the second value may stop a pod, or which of its entries may. */
type Test = (
  own: Value | undefined,
  other: Value | undefined,
  field: Attribute,
  from: Place,
  to: Place,
) => boolean | string;

const isLess: Test = (own = 0, other = 0) => Number(other) < Number(own);
const isMore: Test = (own = 0, other = 0) => Number(other) > Number(own);
const isOther: Test = (own, other, field, from, to) => !alike(field, own, other, betweenPeers(from, to));
const isLacking: Test = (own, ...rest) => Boolean(own) && isOther(own, ...rest);
const hasFewerPods: Test = (own = 110, other = 110) => Number(other) < Number(own);

const hasOtherGpus: Test = (_own, _other, _field, ...places) => {
  const [own, other] = places.map((place) => gpusOf(resourceOf(place).values, machineOf(place)));
  return (own ?? []).some((gpu) => !other?.some(({ type, count }) => type === gpu.type && count >= gpu.count));
};

const addedTaints: Test = (own, other, field, from, to) => {
  const added = recordsOf(other).filter(
    (taint) =>
      taint.effect !== 'PREFER_NO_SCHEDULE' &&
      !recordsOf(own).some((each) => sameRecord(field, each, taint, betweenPeers(from, to))),
  );
  return added.length > 0 && valueText(added);
};

const lackingLabels: Test = (own, other, field, from, to) =>
  differingKeys(field, own, other, betweenPeers(from, to))
    .filter((key) => Object.hasOwn(mapOf(own), key))
    .join(', ');

/** Nodes that Google may take away, or make wait. */
export const WITHOUT_GUARANTEE = ['queued_provisioning.enabled', ...REVOCABLE];

const TESTS: [path: string, test: Test][] = [
  ['vcpus', isLess],
  ['memory', isLess],
  ['architecture', isOther],
  ['max_pods_per_node', hasFewerPods],
  ...WITHOUT_GUARANTEE.map((path): [string, Test] => [path, isMore]),
  ['placement_policy.tpu_topology', isLacking],
  ...LOCAL_SSDS.map((path): [string, Test] => [path, isLess]),
  ...Object.entries({
    guest_accelerator: hasOtherGpus,
    image_type: isOther,
    'windows_node_config.osversion': isOther,
    'sandbox_config.type': isOther,
    disk_size_gb: isLess,
    taint: addedTaints,
    labels: lackingLabels,
    'confidential_nodes.enabled': isLess,
    'advanced_machine_features.enable_nested_virtualization': isLess,
    'linux_node_config.hugepages_config.hugepage_size_1g': isLess,
    'linux_node_config.hugepages_config.hugepage_size_2m': isLess,
    'kubelet_config.allowed_unsafe_sysctls': isLacking,
  }).map(([key, test]): [string, Test] => [`node_config.${key}`, test]),
];

/** The settings of `to` that may stop a pod of `from`. One that is unknown on both sides is no sign of a difference. */
export function unlikeSettings(from: Place, to: Place, only?: string[]): string[] {
  return TESTS.filter(([path]) => only?.includes(path) ?? true).flatMap(([path, test]) => {
    const field = attributeAt('pool', path);
    const [own, other] = [from, to].map((place) => read(place, field));
    const found =
      own === UNKNOWN || other === UNKNOWN ? own !== other && 'not read' : test(own, other, field, from, to);
    return found ? `\`${path.replace('node_config.', '')}\`${found === true ? '' : ` (${found})`}` : [];
  });
}
