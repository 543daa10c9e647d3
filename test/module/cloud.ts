// A loopback stand-in for the APIs that deploy the module. It stores each resource and echoes it back, and refuses
// what Google is documented or reported to refuse. It cannot show that Google accepts everything else.
import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { setTimeout as sleep } from 'node:timers/promises';
import { CRC32C } from '@google-cloud/storage';
import { googleError, notFound } from '../support/stand-in/http.ts';

export const ORGANIZATION = 'organizations/900';

/** The provider's name for each endpoint variable, and the service and version behind it. */
const ENDPOINTS = {
  ARTIFACT_REGISTRY: 'artifactregistry/v1',
  CLOUD_RUN_V2: 'run/v2',
  CLOUD_SCHEDULER: 'cloudscheduler/v1',
  CLOUDFUNCTIONS2: 'cloudfunctions/v2',
  IAM: 'iam/v1',
  IAM_BETA: 'iam/v1',
  LOGGING: 'logging/v2',
  MONITORING: 'monitoring',
  RESOURCE_MANAGER: 'cloudresourcemanager/v1',
  RESOURCE_MANAGER_V3: 'cloudresourcemanager/v3',
  SECRET_MANAGER: 'secretmanager/v1',
  SERVICE_USAGE: 'serviceusage/v1',
  STORAGE: 'storage/v1',
};

/** On in a new project, or by the manual's first steps. */
const ENABLED_AT_FIRST = ['cloudresourcemanager', 'secretmanager', 'serviceusage', 'storage'];
const ANSWERS_WITH_OPERATIONS = ['artifactregistry', 'cloudfunctions', 'serviceusage'];
const BUILD_MILLISECONDS = 1500;

/** Each organisation policy, as the question that it asks of each kind of new resource. */
const CONSTRAINTS = {
  'storage.softDeletePolicySeconds': { b: (bucket) => Number(bucket.softDeletePolicy?.retentionDurationSeconds) > 0 },
  'gcp.restrictNonCmekServices': {
    b: (bucket) => bucket.encryption?.defaultKmsKeyName,
    functions: (created) => created.kmsKeyName,
    repositories: (repository) => repository.kmsKeyName,
  },
  'cloudbuild.allowedWorkerPools': { functions: ({ buildConfig }) => buildConfig.workerPool },
  'run.allowedIngress': { functions: ({ serviceConfig }) => serviceConfig.ingressSettings !== 'ALLOW_ALL' },
  'run.allowedVPCEgress': {
    functions: ({ serviceConfig }) =>
      serviceConfig.vpcConnector && serviceConfig.vpcConnectorEgressSettings === 'ALL_TRAFFIC',
  },
};

export class Cloud {
  /** By name, such as `projects/acme-ops/locations/us-central1/jobs/gke-parity` or `b/BUCKET`. */
  resources = new Map();
  /** The bytes of each object, by its `gs://` address. */
  objects = new Map();
  /** IAM policies, by the name of their resource. */
  policies = new Map();
  enabled = new Set(ENABLED_AT_FIRST);
  /** Every creation, update and deletion, as `METHOD NAME`. */
  writes = [];
  /** Every refusal, as `STATUS MESSAGE`. */
  refusals = [];
  #grantedAt = new Map();
  #stagingBucket = 'absent';
  #ids = 0;
  #server = createServer((request, response) => void this.#serve(request, response));

  /** A grant works `grantDelay` milliseconds after it is made. A `strict` organisation enforces every policy above. */
  constructor({ grantDelay = 0, strict = false } = {}) {
    Object.assign(this, { grantDelay, strict });
  }

  async start() {
    await once(this.#server.listen(0, '127.0.0.1'), 'listening');
    return this;
  }

  stop() {
    this.#server.close();
    this.#server.closeAllConnections();
  }

  get env() {
    const origin = `http://127.0.0.1:${this.#server.address().port}`;
    return Object.fromEntries(
      Object.entries(ENDPOINTS).map(([name, path]) => [`GOOGLE_${name}_CUSTOM_ENDPOINT`, `${origin}/${path}/`]),
    );
  }

  /** The resources of one collection, such as `functions`. */
  all(collection) {
    return [...this.resources].filter(([name]) => name.split('/').at(-2) === collection).map(([, each]) => each);
  }

  /** Every grant, as `{ resource, role, member }`. */
  get grants() {
    return [...this.policies].flatMap(([resource, { bindings = [] }]) =>
      bindings.flatMap(({ role, members = [] }) => members.map((member) => ({ resource, role, member }))),
    );
  }

  putObject(bucket, name, bytes, metadata = {}) {
    const checksum = new CRC32C();
    checksum.update(bytes);
    const md5Hash = createHash('md5').update(bytes).digest('base64');
    const object = { ...metadata, bucket, name, md5Hash, crc32c: checksum.toString(), generation: this.#newId() };
    this.objects.set(`gs://${bucket}/${name}`, bytes);
    this.resources.set(`b/${bucket}/o/${name}`, object);
    return object;
  }

  #newId() {
    return String(100_000 + ++this.#ids);
  }

  #refuse(status, message) {
    this.refusals.push(`${status} ${message}`);
    return googleError(status, message, 'refused');
  }

  #holds(email, role) {
    return Date.now() - this.#grantedAt.get(`serviceAccount:${email} ${role}`) >= this.grantDelay;
  }

  #setPolicy(resource, policy) {
    // Google drops a binding that has no members.
    const bindings = (policy.bindings ?? []).filter(({ members }) => members?.length > 0);
    const hasAcls = this.resources.get(resource)?.iamConfiguration?.uniformBucketLevelAccess?.enabled === false;
    if (hasAcls && bindings.some(({ condition }) => condition))
      return this.#refuse(412, 'To set IAM conditions in this bucket, enable uniform bucket-level access');
    for (const { role, members } of bindings) {
      const added = members.map((member) => `${member} ${role}`).filter((grant) => !this.#grantedAt.has(grant));
      for (const grant of added) this.#grantedAt.set(grant, Date.now());
    }
    this.policies.set(resource, { ...policy, bindings, etag: btoa(this.#newId()) });
    return { body: this.policies.get(resource) };
  }

  /** The first function of a region creates a staging bucket, and a second one meanwhile fails to. */
  async #build({ buildConfig, serviceConfig }) {
    const builder = buildConfig.serviceAccount.split('/').at(-1);
    const roles = ['artifactregistry.writer', 'logging.logWriter', 'storage.objectViewer'];
    if (!roles.every((role) => this.#holds(builder, `roles/${role}`)))
      return this.#refuse(403, 'Access to bucket gcf-v2-sources denied');
    if (!this.#holds(serviceConfig.serviceAccountEmail, 'roles/secretmanager.secretAccessor'))
      return this.#refuse(403, 'Permission denied on secret');
    if (this.#stagingBucket === 'creating') return this.#refuse(409, 'Could not create bucket gcf-v2-sources');
    if (this.#stagingBucket === 'absent') {
      this.#stagingBucket = 'creating';
      await sleep(BUILD_MILLISECONDS);
      this.#stagingBucket = 'ready';
    }
    return undefined;
  }

  /** The new resource's id, and what Google would store for it. */
  #describe(path, query, body) {
    const project = path.split('/')[1];
    switch (path.split('/').at(-1)) {
      case 'b':
        return [body.name, { ...body, id: body.name, projectNumber: '42', storageClass: 'STANDARD' }];
      case 'serviceAccounts': {
        const email = `${body.accountId}@${project}.iam.gserviceaccount.com`;
        const account = { name: `${path}/${email}`, email, projectId: project, uniqueId: this.#newId() };
        return [email, { ...body.serviceAccount, ...account }];
      }
      case 'roles':
        return [body.roleId, { ...body.role, name: `${path}/${body.roleId}` }];
      case 'metrics':
        return [body.name, body];
      case 'functions': {
        const id = query.get('functionId');
        const service = { service: `${path.replace('functions', 'services')}/${id}`, uri: `https://${id}.example` };
        return [id, { ...body, name: `${path}/${id}`, serviceConfig: { ...body.serviceConfig, ...service } }];
      }
      case 'jobs':
        return [body.name.split('/').at(-1), { ...body, state: 'ENABLED' }];
      default: {
        const id = query.get('repository_id') ?? this.#newId();
        return [id, { ...body, name: `${path}/${id}` }];
      }
    }
  }

  async #create(path, query, body) {
    const collection = path.split('/').at(-1);
    const broken = Object.keys(CONSTRAINTS).filter((name) => {
      const allows = CONSTRAINTS[name][collection];
      return this.strict && allows && !allows(body);
    });
    if (broken.length > 0) return this.#refuse(412, `The request violates ${broken.join(' and ')}`);
    const [id, resource] = this.#describe(path, query, body);
    if (this.resources.has(`${path}/${id}`)) return this.#refuse(409, `${id} already exists`);
    const refusal = collection === 'functions' && (await this.#build(body));
    if (refusal) return refusal;
    // Google would create the job, and refuse its first run.
    if (collection === 'jobs' && !this.#holds(body.httpTarget.oidcToken.serviceAccountEmail, 'roles/run.invoker'))
      this.#refuse(403, 'The job cannot invoke its function yet');
    this.resources.set(`${path}/${id}`, resource);
    this.writes.push(`POST ${path}/${id}`);
    return { body: resource };
  }

  #update(path, body) {
    const stored = this.resources.get(path);
    const serviceConfig = body.serviceConfig && { ...stored.serviceConfig, ...body.serviceConfig };
    Object.assign(stored, body, serviceConfig && { serviceConfig }, { name: stored.name });
    this.writes.push(`PATCH ${path}`);
    return { body: stored };
  }

  #objectsIn(bucket) {
    return [...this.resources].filter(([name]) => name.startsWith(`${bucket}/o/`)).map(([, object]) => object);
  }

  #delete(path) {
    if (this.#objectsIn(path).length > 0) return this.#refuse(409, 'The bucket is not empty');
    this.resources.delete(path);
    this.objects.delete(path.replace(/^b\/([^/]+)\/o\//, 'gs://$1/'));
    this.writes.push(`DELETE ${path}`);
    return { body: {} };
  }

  #upload(bucket, name, contentType, bytes) {
    const parts = bytes.toString('latin1').split(`--${/boundary=(.+)/.exec(contentType)[1]}`);
    const [metadata, content] = parts.slice(1, 3).map((part) => part.slice(part.indexOf('\r\n\r\n') + 4, -2));
    return { body: this.putObject(bucket, name, Buffer.from(content, 'latin1'), JSON.parse(metadata)) };
  }

  #enable(names) {
    for (const name of names) this.enabled.add(name.split('.')[0]);
    return { body: {} };
  }

  #lookUp(path) {
    if (/^projects\/[^/]+$/.test(path))
      return { projectId: path.split('/')[1], projectNumber: '42', lifecycleState: 'ACTIVE' };
    if (/^folders\/\d+$/.test(path)) return { name: path, parent: ORGANIZATION, state: 'ACTIVE' };
    if (/^projects\/[^/]+\/services$/.test(path))
      return { services: [...this.enabled].map((name) => ({ name: `${path}/${name}.googleapis.com` })) };
    if (/^b\/[^/]+\/o$/.test(path)) return { items: this.#objectsIn(path.slice(0, -2)) };
    if (path.endsWith('/anywhereCaches')) return {};
    return this.resources.get(path);
  }

  #answer(method, path, query, body) {
    const [, resource, verb] = /^(.*?)(?:[:/](iam|[gs]etIamPolicy|enable|batchEnable|resume))?$/.exec(path);
    if (verb === 'setIamPolicy' || (verb === 'iam' && method === 'PUT'))
      return this.#setPolicy(resource, body.policy ?? body);
    if (verb === 'getIamPolicy' || verb === 'iam') return { body: this.policies.get(resource) ?? { etag: 'ACAB' } };
    if (verb === 'resume') return { body: this.resources.get(resource) };
    if (verb) return this.#enable(body.serviceIds ?? [resource.split('/').at(-1)]);
    if (method === 'POST') return this.#create(path, query, body);
    const found = this.#lookUp(path);
    if (!found) return notFound(path);
    if (method === 'GET') return { body: found };
    return method === 'DELETE' ? this.#delete(path) : this.#update(path, body);
  }

  async #route({ method, url, headers }, bytes) {
    const { pathname, searchParams } = new URL(url, 'http://127.0.0.1');
    if (pathname.startsWith('/upload/'))
      return this.#upload(pathname.split('/').at(-2), searchParams.get('name'), headers['content-type'], bytes);
    // Some of the provider's clients add the version to an endpoint that has it already.
    const [, service, path] = /^\/(\w+)(?:\/v\d)*\/(.*?)\/?$/.exec(decodeURIComponent(pathname));
    const isUse = method === 'POST' && !this.enabled.has(service);
    if (isUse) return this.#refuse(403, `The ${service} API is disabled`);
    const answer = await this.#answer(method, path, searchParams, bytes.length > 0 ? JSON.parse(bytes) : {});
    const isOperation = ANSWERS_WITH_OPERATIONS.includes(service) && method !== 'GET' && !path.endsWith('IamPolicy');
    if (!isOperation || answer.status) return answer;
    return { body: { name: `operations/${this.#newId()}`, done: true, response: answer.body } };
  }

  async #serve(request, response) {
    const { status = 200, body } = await this.#route(request, Buffer.concat(await request.toArray()));
    response.writeHead(status, { 'content-type': 'application/json' }).end(JSON.stringify(body));
  }
}
