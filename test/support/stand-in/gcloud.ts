// What gcloud needs beyond the audit's own reads: the calls that change things, their operations, and batches.
import { gkeChange } from './gke-changes.ts';
import { VERSIONS } from './gke-new.ts';
import { googleError } from './http.ts';

const SANDBOX = 'sandbox.gke.io/runtime';
const numbersOf = (version) => version.match(/\d+/g).map(Number);

/** Why GKE answers 400 to a request. It accepts some of these pools and then makes no node, which is no better. */
function objectionTo(standIn, { line, body }) {
  const [, project, name, poolName] = /projects\/([^/]+)\/.*\/clusters\/([^/:?]+)(?:\/nodePools\/([^/:?]+))?/.exec(
    line,
  );
  const cluster = standIn.projects.get(project).find((each) => each.name === name);
  const sent = JSON.parse(body.toString() || '{}');
  const limits = sent.update?.desiredNodePoolAutoscaling ?? {};
  if ((limits.minNodeCount || limits.maxNodeCount) && (limits.totalMinNodeCount || limits.totalMaxNodeCount))
    return 'Per-zone and total limits exclude each other';
  if (body.includes(SANDBOX)) return `${SANDBOX} is managed by GKE, and must not be specified`;
  if (sent.update?.desiredReleaseChannel?.channel === 'UNSPECIFIED') return 'A release channel is required';
  const pool = cluster.nodePools.find((each) => each.name === (poolName ?? sent.update?.desiredNodePoolId));
  if (!pool) return undefined;
  const { machineType = pool.config.machineType, diskType = pool.config.diskType } = sent;
  if (/^(?:n4|c4|c4a)-/.test(machineType) !== diskType.startsWith('hyperdisk'))
    return `${diskType} cannot be used by ${machineType}`;
  const offers = (zone) => standIn.machineTypes.some((type) => type.name === machineType && type.zone === zone);
  if (!(sent.locations ?? pool.locations).every(offers)) return `${machineType} is not in every zone`;
  if (sent.management && !sent.management.autoUpgrade && pool.management.autoUpgrade && cluster.releaseChannel?.channel)
    return 'Auto_upgrade cannot be false when a release channel is set';
  if (sent.workloadMetadataConfig?.mode === 'GKE_METADATA' && !cluster.workloadIdentityConfig?.workloadPool)
    return 'Workload Identity is not enabled';
  const master = numbersOf(cluster.currentMasterVersion);
  const ahead = numbersOf(sent.nodeVersion ?? sent.update?.desiredNodeVersion ?? pool.version).map(
    (part, at) => part - master[at],
  );
  return ahead.find(Boolean) > 0 || ahead[1] < -2 ? 'The node version does not suit the control plane' : undefined;
}

/** GKE keeps the sandbox's label and taint, whatever a request replaces. */
function keepSandboxes(standIn) {
  const configs = [...standIn.projects.values()]
    .flat()
    .flatMap(({ nodePools }) => nodePools.map(({ config }) => config));
  for (const config of configs.filter(({ sandboxConfig }) => sandboxConfig)) {
    const others = (config.taints ?? []).filter(({ key }) => key !== SANDBOX);
    config.taints = [...others, { key: SANDBOX, value: 'gvisor', effect: 'NO_SCHEDULE' }];
    config.labels = { ...config.labels, [SANDBOX]: 'gvisor' };
  }
}

/** Until the next `reset`, the stand-in carries out gcloud's changes, and each is done at once. */
export function acceptChanges(standIn) {
  standIn.fail(/^GET .*\/operations\/operation-1/, { body: { name: 'operation-1', status: 'DONE' } });
  standIn.fail(/^GET .*\/serverConfig/, { body: { validNodeVersions: VERSIONS, validMasterVersions: VERSIONS } });
  standIn.fail(/^(?:POST|PUT) \/v1\//, (request) => {
    const objection = objectionTo(standIn, request);
    const answer = objection ? googleError(400, objection, 'badRequest') : gkeChange(standIn, request);
    keepSandboxes(standIn);
    return answer;
  });
}

/** To list instance groups, gcloud also asks for their members and autoscalers, in one batch. Each gets an empty list. */
export function acceptBatches(standIn) {
  standIn.fail(/^POST \/batch\/compute/, ({ body }) => {
    const parts = [...body.toString().matchAll(/^Content-ID: (<.*>)/gim)].map(([, id]) =>
      ['--part', 'Content-Type: application/http', `Content-ID: ${id}`, '', 'HTTP/1.1 200 OK', '', '{}', ''].join(
        '\r\n',
      ),
    );
    return { headers: { 'content-type': 'multipart/mixed; boundary=part' }, body: `${parts.join('')}--part--` };
  });
}
