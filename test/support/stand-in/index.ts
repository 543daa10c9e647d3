// One loopback server in place of Google's APIs, the metadata server, Slack, PagerDuty, a webhook and the other state backends.
import { once } from 'node:events';
import { createServer } from 'node:http';
import { setTimeout as sleep } from 'node:timers/promises';
import { idOf } from '../clusters.ts';
import { MACHINE_TYPES, ZONES } from '../compute.ts';
import { Backends } from './backends.ts';
import { googleRoutes, TOKEN } from './google.ts';
import { googleError, notFound } from './http.ts';
import { Organization } from './organization.ts';
import { quotaRoutes } from './quotas.ts';
import { Receivers } from './receivers.ts';
import { Slack, SLACK_TOKEN } from './slack.ts';
import { Buckets } from './storage.ts';

export class StandIn {
  #server = createServer((request, response) => void this.#serve(request, response));
  #routes;

  constructor() {
    this.reset();
    // Terraform's provider is given this address as its proxy, so that it can reach nothing else.
    this.#server.on('connect', (_request, socket) =>
      socket.on('error', () => {}).end('HTTP/1.1 403 Forbidden\r\n\r\n'),
    );
    this.#server.keepAliveTimeout = 600_000;
  }

  reset() {
    this.projects = new Map();
    this.missingZones = {};
    this.zones = ZONES;
    this.machineTypes = MACHINE_TYPES;
    this.sizes = {};
    this.auditLog = {};
    this.buckets = new Buckets();
    this.organization = new Organization();
    this.backends = new Backends();
    this.slack = new Slack();
    this.receivers = new Receivers();
    this.pageSize = 500;
    this.latency = 0;
    this.requests = [];
    this.faults = [];
    this.#routes = [
      ...this.organization.routes(this),
      ...this.backends.routes(this),
      ...googleRoutes(this),
      ...quotaRoutes(this),
      ...this.buckets.routes(this),
      ...this.receivers.routes(),
      ...this.slack.routes(),
    ];
  }

  set clusters(clusters) {
    this.projects = new Map();
    for (const cluster of clusters) {
      const [project] = idOf(cluster).split('/');
      if (!this.projects.get(project)?.push(cluster)) this.projects.set(project, [cluster]);
    }
  }

  /**
   * Makes matching requests go wrong, `times` times. A fault is an answer (`status`, `body`, `headers`), `stall`, or
   * `reset`; with `applied` the request is carried out first, and with `after` that much of an answer is sent first.
   * A function may decide on one for each request.
   */
  fail(pattern, fault, times = Infinity) {
    this.faults.push({ pattern, fault, times });
  }

  count(pattern) {
    return this.requests.filter(({ line }) => pattern.test(line)).length;
  }

  async #faultFor(request) {
    for (const entry of this.faults.filter(({ pattern, times }) => times > 0 && pattern.test(request.line))) {
      const fault = typeof entry.fault === 'function' ? await entry.fault(request) : entry.fault;
      if (!fault) continue;
      entry.times--;
      return fault;
    }
    return undefined;
  }

  #answer(request) {
    const isOpen = /^\/(?:api|computeMetadata)\/|^\/v2\/enqueue$/.test(request.path);
    if (!isOpen && request.headers.authorization !== `Bearer ${TOKEN}`)
      return googleError(401, 'Invalid credentials', 'authError');
    for (const [pattern, answer] of this.#routes) {
      const match = pattern.exec(request.path);
      const answered = match && answer(request, ...match.slice(1));
      if (answered) return answered;
    }
    return notFound(request.path);
  }

  async #serve(incoming, response) {
    const url = new URL(incoming.url, 'http://127.0.0.1');
    const chunks = await incoming.toArray().catch(() => undefined);
    if (!chunks) return;
    const line = `${incoming.method} ${decodeURIComponent(incoming.url)}`;
    const request = {
      line,
      path: url.pathname,
      query: url.searchParams,
      headers: incoming.headers,
      body: Buffer.concat(chunks),
    };
    const isMetadata = request.path.startsWith('/computeMetadata');
    if (!isMetadata) this.requests.push(request);
    if (this.latency && !isMetadata) await sleep(this.latency);
    const fault = await this.#faultFor(request);
    const usual = !fault || fault.applied ? this.#answer(request) : undefined;
    if (fault?.after) await new Promise((resolve) => response.write(fault.after, resolve));
    if (fault?.stall) return;
    if (fault?.reset) return void incoming.socket.destroy();
    const { status = 200, headers, body = {} } = fault ?? usual;
    response.writeHead(status, { 'content-type': 'application/json', 'metadata-flavor': 'Google', ...headers });
    response.end(typeof body === 'string' || Buffer.isBuffer(body) ? body : JSON.stringify(body));
  }

  async start() {
    await once(this.#server.listen({ port: 0, host: '127.0.0.1', backlog: 4096 }), 'listening');
    return this;
  }

  stop() {
    this.#server.close();
    this.#server.closeAllConnections();
  }

  get origin() {
    return `http://127.0.0.1:${this.#server.address().port}`;
  }

  /** Points every client here, the search for credentials included. */
  get env() {
    const apis = ['CONTAINER', 'COMPUTE', 'CLOUD_QUOTAS', 'STORAGE', 'LOGGING', 'RESOURCE_MANAGER', 'TFE'];
    return {
      ...Object.fromEntries(apis.map((api) => [`GKE_PARITY_${api}_ENDPOINT`, this.origin])),
      AWS_ENDPOINT_URL_S3: `${this.origin}/api/s3`,
      AWS_ENDPOINT_URL_STS: `${this.origin}/api/sts`,
      GKE_PARITY_PAGERDUTY_ENDPOINT: this.origin,
      GKE_PARITY_SLACK_API_URL: `${this.origin}/api/`,
      SLACK_BOT_TOKEN: SLACK_TOKEN,
      GCE_METADATA_HOST: new URL(this.origin).host,
      METADATA_SERVER_DETECTION: 'assume-present',
      GOOGLE_CLOUD_PROJECT: 'any',
    };
  }
}
