// States in S3, or in a server that speaks its API: s3://BUCKET/KEY, locked by KEY.tflock beside it.
import type { Readable } from 'node:stream';
import * as z from 'zod';
import { bucketMistake } from '../../../io/addresses.ts';
import { answerAs, NAME } from '../../../io/answers.ts';
import { call } from '../../../io/call.ts';
import { atLeastOne, downloadTimeout, objectGlob } from '../../../io/inputs.ts';
import type { Run } from '../../../io/run.ts';
import { Unreadable } from '../../../model/blind-spot.ts';
import { type AwsCredentials, awsCredentials, awsHost, awsRegion, customEndpoint, errorCodeOf, xmlOf } from './aws.ts';
import type { RemoteBackend } from './backend.ts';
import { parseLock } from './lock-file.ts';
import { bytesOf, get, requestCause, requireOk } from './request.ts';

const BAD_CREDENTIALS = ['InvalidAccessKeyId', 'SignatureDoesNotMatch', 'ExpiredToken', 'InvalidToken'];

const PAGE = z.object({
  ListBucketResult: z
    .object({
      Contents: z.array(z.object({ Key: NAME, Size: z.coerce.number(), ETag: z.string().default('') })).default([]),
      EncodingType: z.string().optional(),
      IsTruncated: z.stringbool().optional(),
      NextContinuationToken: z.string().default(''),
    })
    .refine((page) => !page.IsTruncated || page.NextContinuationToken),
});

interface Bucket {
  run: Run;
  name: string;
  /** Corrected when S3 says that the bucket is elsewhere. */
  region: string;
  credentials: AwsCredentials;
}

function urlOf({ run, name, region }: Bucket, path: string): URL {
  const endpoint = customEndpoint(run.settings, 'S3');
  if (endpoint) return new URL(`${endpoint.href.replace(/\/$/, '')}/${name}/${path}`);
  // AWS's certificate does not cover a bucket name with a dot in it.
  const host = awsHost('s3', region);
  return new URL(name.includes('.') ? `https://${host}/${name}/${path}` : `https://${name}.${host}/${path}`);
}

async function signedGet(bucket: Bucket, path: string, signal: AbortSignal): Promise<Response> {
  const { AwsV4Signer } = await import('aws4fetch');
  const url = urlOf(bucket, path);
  const signer = new AwsV4Signer({ url: url.href, service: 's3', region: bucket.region, ...bucket.credentials });
  return get(url, Object.fromEntries((await signer.sign()).headers), signal);
}

async function refusal({ name }: Bucket, response: Response, action: string): Promise<Unreadable> {
  const code = await errorCodeOf(response);
  const reason = `S3 refused ${action} on ${name} (${code}).`;
  if (BAD_CREDENTIALS.includes(code)) return new Unreadable('no-credentials', reason, 'Renew the AWS credentials.');
  if (response.status === 404) return new Unreadable('not-found', reason, 'Check the name.');
  if (response.status !== 403)
    return new Unreadable('unreadable', reason, 'Check AWS_REGION, and that the state needs no customer-provided key.');
  const advice = `Allow s3:ListBucket on arn:aws:s3:::${name} and s3:GetObject on its states, with kms:Decrypt if a KMS key encrypts them.`;
  return new Unreadable('permission-denied', reason, advice);
}

async function request(bucket: Bucket, path: string, action: string, signal: AbortSignal): Promise<Response> {
  let response = await signedGet(bucket, path, signal);
  const region = response.headers.get('x-amz-bucket-region') ?? '';
  if (!response.ok && /^[\w-]+$/.test(region) && region !== bucket.region) {
    await response.body?.cancel();
    bucket.region = region;
    response = await signedGet(bucket, path, signal);
  }
  if ([301, 400, 403, 404].includes(response.status)) throw await refusal(bucket, response, action);
  return requireOk(response);
}

/** The objects under a prefix, by their keys. */
async function listObjects(bucket: Bucket, prefix: string): Promise<Map<string, { size: number; version: string }>> {
  const objects = new Map<string, { size: number; version: string }>();
  let token = '';
  do {
    const next = token && `&continuation-token=${encodeURIComponent(token)}`;
    const query = `?list-type=2&encoding-type=url&prefix=${encodeURIComponent(prefix)}${next}`;
    const answer = await call(bucket.run, 's3', async (signal) =>
      xmlOf(await request(bucket, query, 's3:ListBucket', signal)),
    );
    const page = answerAs(PAGE, answer, 'a whole list of objects').ListBucketResult;
    for (const { Key, Size: size, ETag: version } of page.Contents) {
      const key = page.EncodingType === 'url' ? new URLSearchParams(`key=${Key}`).get('key') : Key;
      objects.set(key ?? Key, { size, version });
    }
    token = page.NextContinuationToken;
  } while (token);
  return objects;
}

function download<Result>(
  bucket: Bucket,
  key: string,
  consume: (bytes: Readable) => Promise<Result>,
  size?: number,
): Promise<Result> {
  const segments = key.split('/');
  // A URL drops the segments `.` and `..`, which would name another object. S3 reads %2F as a slash, and a URL does not.
  const path = segments.map(encodeURIComponent).join(segments.some((each) => /^\.\.?$/.test(each)) ? '%2F' : '/');
  const read = async (signal: AbortSignal) => consume(bytesOf(await request(bucket, path, 's3:GetObject', signal)));
  return call(bucket.run, 's3', read, { timeout: downloadTimeout(bucket.run, size) });
}

export const s3: RemoteBackend = {
  schemes: ['s3'],
  mistakeIn: bucketMistake,

  async list(run, { glob: address }) {
    const [name = '', ...path] = address.slice('s3://'.length).split('/');
    const bucket = { run, name, region: awsRegion(run.settings), credentials: await awsCredentials(run) };
    const { prefix, matches } = objectGlob(path.join('/'), '**/*.tfstate');
    const objects = await listObjects(bucket, prefix);
    return atLeastOne([...objects].filter(([key]) => matches(key))).map(([key, { size, version }]) => ({
      source: `s3://${name}/${key}`,
      size,
      version: version || undefined,
      readLock: async () => (objects.has(`${key}.tflock`) ? download(bucket, `${key}.tflock`, parseLock) : undefined),
      open: async (consume) => ({ result: await download(bucket, key, consume, size) }),
    }));
  },

  causeOf: (error) => requestCause(error, 'AWS', {}),
};
