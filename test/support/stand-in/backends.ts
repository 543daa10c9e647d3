// The state backends outside Google: HCP Terraform, GitLab's http backend, and S3 with STS.
import { createHash } from 'node:crypto';

export const TFE_TOKEN = 'secret.atlasv1.token';
export const HTTP_USER = { TF_HTTP_USERNAME: 'parity', TF_HTTP_PASSWORD: 'secret-password' };
export const AWS_KEY = { AWS_ACCESS_KEY_ID: 'AKIASTANDIN', AWS_SECRET_ACCESS_KEY: 'secret-key' };
const ID_TOKEN = 'secret-id-token-for-';

const textOf = (content) => (typeof content === 'string' ? content : JSON.stringify(content));
const digest = (content) => createHash('md5').update(textOf(content)).digest('hex');
const tags = (fields) =>
  Object.entries(fields)
    .map(([name, value]) => `<${name}>${value}</${name}>`)
    .join('');
const awsError = (status, Code) => ({ status, body: tags({ Error: tags({ Code }) }) });

export class Backends {
  /** By name: `{ state, run, attributes }`, where `run` has the attributes of the run that holds the lock. */
  workspaces = new Map();
  httpStates = new Map();
  /** By `BUCKET/KEY`. */
  s3Objects = new Map();
  s3Region = 'us-east-1';

  #tfeRoutes(standIn) {
    const resource = ([name, { state, run, attributes }]) => ({
      id: `ws-${name}`,
      attributes: { name, locked: Boolean(run), ...attributes },
      relationships: {
        'current-state-version': { data: state ? { id: `sv-${digest(state)}` } : null },
        ...(run && { 'locked-by': { data: { id: `run-${name}`, type: 'runs' } } }),
      },
    });
    const list = ({ query }) => {
      const [number, size] = [Number(query.get('page[number]')), Math.min(standIn.pageSize, query.get('page[size]'))];
      const data = [...this.workspaces].slice((number - 1) * size, number * size).map(resource);
      const next = number * size < this.workspaces.size ? number + 1 : null;
      return { body: { data, meta: { pagination: { 'next-page': next } } } };
    };
    const version = (_request, name) => {
      const attributes = { 'hosted-state-download-url': `${standIn.origin}/api/state-versions/${name}/hosted_state` };
      return { body: { data: { id: `sv-${digest(this.workspaces.get(name).state)}`, attributes } } };
    };
    const routes = [
      [/^\/api\/v2\/organizations\/acme\/workspaces$/, list],
      [/^\/api\/v2\/workspaces\/ws-(.+)\/current-state-version$/, version],
      [
        /^\/api\/v2\/runs\/run-(.+)$/,
        (_request, name) => ({ body: { data: { attributes: this.workspaces.get(name).run } } }),
      ],
      [/^\/api\/state-versions\/(.+)\/hosted_state$/, (_request, name) => ({ body: this.workspaces.get(name).state })],
      [/^\/api\/v2\//, () => ({ status: 404 })],
    ];
    return routes.map(([pattern, answer]) => [
      pattern,
      (request, name) =>
        request.headers.authorization === `Bearer ${TFE_TOKEN}` ? answer(request, name) : { status: 401 },
    ]);
  }

  #httpState({ line, headers, body }, name) {
    if (headers.authorization !== `Basic ${btoa(Object.values(HTTP_USER).join(':'))}`) return { status: 401 };
    if (line.startsWith('POST')) this.httpStates.set(name, body.toString());
    const state = this.httpStates.get(name);
    if (!state) return { status: state === undefined ? 404 : 204, body: '' };
    const etag = `W/"${digest(state)}"`;
    return headers['if-none-match'] === etag ? { status: 304, body: '' } : { body: state, headers: { etag } };
  }

  /** It checks whose key signed, and for which region. Only a real server, in the tests with Terraform, checks the signature. */
  #s3({ headers, query }, bucket, key, pageSize) {
    const [, id, region] = /Credential=(\w+)\/\d+\/([\w-]+)\/s3\//.exec(headers.authorization) ?? [];
    const isSession = id === 'ASIASTANDIN' && headers['x-amz-security-token'] === 'secret-session';
    if (id !== AWS_KEY.AWS_ACCESS_KEY_ID && !isSession) return awsError(403, 'InvalidAccessKeyId');
    if (region !== this.s3Region)
      return { ...awsError(301, 'PermanentRedirect'), headers: { 'x-amz-bucket-region': this.s3Region } };
    if (key) return { body: this.s3Objects.get(`${bucket}/${decodeURIComponent(key)}`) };
    const all = [...this.s3Objects].filter(([name]) => name.startsWith(`${bucket}/${query.get('prefix')}`));
    const start = Number(query.get('continuation-token'));
    const contents = all.slice(start, start + pageSize).map(([name, content]) => {
      const Key = encodeURIComponent(name.slice(bucket.length + 1)).replaceAll('%20', '+');
      return tags({ Contents: tags({ Key, ETag: `&quot;${digest(content)}&quot;`, Size: textOf(content).length }) });
    });
    const next = start + pageSize < all.length && { NextContinuationToken: start + pageSize };
    return {
      body: tags({
        ListBucketResult: tags({ EncodingType: 'url', IsTruncated: Boolean(next), ...next }) + contents.join(''),
      }),
    };
  }

  #assumeRole({ body }) {
    const form = new URLSearchParams(body.toString());
    if (form.get('WebIdentityToken') !== `${ID_TOKEN}sts.amazonaws.com` || !form.get('RoleArn').endsWith('/parity'))
      return { status: 403, body: tags({ ErrorResponse: awsError(403, 'AccessDenied').body }) };
    const Credentials = tags({ AccessKeyId: 'ASIASTANDIN', SecretAccessKey: 'secret', SessionToken: 'secret-session' });
    const result = tags({ AssumeRoleWithWebIdentityResult: tags({ Credentials }) });
    return { body: tags({ AssumeRoleWithWebIdentityResponse: result }) };
  }

  routes(standIn) {
    return [
      ...this.#tfeRoutes(standIn),
      [/^\/api\/v4\/projects\/7\/terraform\/state\/([^/]+)$/, (request, name) => this.#httpState(request, name)],
      [/^\/api\/s3\/([^/]+)\/(.*)$/, (request, bucket, key) => this.#s3(request, bucket, key, standIn.pageSize)],
      [/^\/api\/sts$/, (request) => this.#assumeRole(request)],
      [/^\/computeMetadata\/.*\/default\/identity$/, ({ query }) => ({ body: ID_TOKEN + query.get('audience') })],
    ];
  }
}
