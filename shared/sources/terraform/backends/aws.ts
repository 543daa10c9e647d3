// AWS's credentials, endpoints and XML answers, from the same variables as Terraform reads.
import { readFile } from 'node:fs/promises';
import { MINUTE } from '../../../base/clock.ts';
import { isBug } from '../../../base/errors.ts';
import { dig, rawText } from '../../../base/json.ts';
import { call } from '../../../io/call.ts';
import { googleAuth } from '../../../io/google-auth.ts';
import type { Run } from '../../../io/run.ts';
import type { Settings } from '../../../io/settings.ts';
import { Unreadable } from '../../../model/blind-spot.ts';
import { headerVariable, requireOk, requireSecure } from './request.ts';

export interface AwsCredentials {
  accessKeyId: string;
  secretAccessKey: string;
  sessionToken?: string;
}

const AUDIENCE = 'sts.amazonaws.com';

/** A role's credentials last an hour. They are renewed well before that, so that none expires during a run. */
const RENEW_AFTER = 30 * MINUTE;

/** STS sends these with status 400, although they pass. The first means that it could not reach Google for its keys. */
const PASSING = ['IDPCommunicationError', 'Throttling'];

const assumedRoles = new WeakMap<Settings, { at: number; credentials: Promise<AwsCredentials> }>();

export function awsRegion(settings: Settings): string {
  const region =
    headerVariable(settings, 'AWS_REGION') ?? headerVariable(settings, 'AWS_DEFAULT_REGION') ?? 'us-east-1';
  if (/^[\w-]+$/.test(region)) return region;
  throw new Unreadable('unreadable', 'AWS_REGION is not the name of a region.', 'Set it to one such as eu-west-1.');
}

export function awsHost(service: string, region: string): string {
  return `${service}.${region}.amazonaws.com${region.startsWith('cn-') ? '.cn' : ''}`;
}

/** The address that stands in for AWS's own, as for MinIO. */
export function customEndpoint(settings: Settings, service: 'S3' | 'STS'): URL | undefined {
  for (const name of [`AWS_ENDPOINT_URL_${service}`, `AWS_${service}_ENDPOINT`, 'AWS_ENDPOINT_URL']) {
    const value = headerVariable(settings, name);
    if (value === undefined) continue;
    if (/^https?:\/\/[^@]+$/.test(value) && URL.canParse(value)) return requireSecure(new URL(value));
    throw new Unreadable('unreadable', `${name} is not an address.`, 'Set it to one such as https://s3.example.com.');
  }
  return undefined;
}

/** Undefined for an answer that is not XML, or is cut short. Every value stays text, and `Contents` is always a list. */
export async function xmlOf(response: Response): Promise<unknown> {
  const [{ XMLParser }, text] = await Promise.all([import('fast-xml-parser'), response.text()]);
  try {
    return new XMLParser({ parseTagValue: false, isArray: (name) => name === 'Contents' }).parse(text, true) as unknown;
  } catch {
    return undefined;
  }
}

/** The code of an error answer, such as AccessDenied. Its message is not used, because it can repeat the request. */
export async function errorCodeOf(response: Response): Promise<string> {
  const answer = await xmlOf(response);
  const code = rawText(dig(answer, ['Error', 'Code']) ?? dig(answer, ['ErrorResponse', 'Error', 'Code']));
  return /^[A-Za-z.]{1,60}$/.test(code) ? code : `HTTP ${response.status}`;
}

async function identityToken(run: Run): Promise<string> {
  const file = run.settings.terraformVariables.AWS_WEB_IDENTITY_TOKEN_FILE;
  try {
    if (file) return (await readFile(file, 'utf8')).trim();
    const { idTokenProvider } = await (await googleAuth(run.settings)).getIdTokenClient(AUDIENCE);
    return await call(run, 's3', () => idTokenProvider.fetchIdToken(AUDIENCE));
  } catch (error) {
    if (isBug(error)) throw error;
    const reason = file ? 'AWS_WEB_IDENTITY_TOKEN_FILE cannot be read.' : 'Google gave no ID token for AWS_ROLE_ARN.';
    const advice = 'Run as a Google service account, or set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY.';
    throw new Unreadable('no-credentials', reason, file ? 'Check the path.' : advice);
  }
}

async function assumeRole(run: Run, role: string): Promise<AwsCredentials> {
  const { settings } = run;
  const url = customEndpoint(settings, 'STS') ?? `https://${awsHost('sts', awsRegion(settings))}`;
  const body = new URLSearchParams({
    Action: 'AssumeRoleWithWebIdentity',
    Version: '2011-06-15',
    RoleArn: role,
    RoleSessionName: headerVariable(settings, 'AWS_ROLE_SESSION_NAME') ?? 'gke-parity',
    WebIdentityToken: await identityToken(run),
  });
  return call(run, 's3', async (signal) => {
    const response = await fetch(url, { method: 'POST', body, redirect: 'manual', signal });
    if ([400, 403].includes(response.status)) {
      const code = await errorCodeOf(response);
      if (PASSING.includes(code)) throw Object.assign(new Error(code), { name: code });
      const advice = `Let the role's trust policy allow sts:AssumeRoleWithWebIdentity to this identity, for the audience ${AUDIENCE}.`;
      throw new Unreadable('permission-denied', `AWS refused the role ${role} (${code}).`, advice);
    }
    const path = ['AssumeRoleWithWebIdentityResponse', 'AssumeRoleWithWebIdentityResult', 'Credentials'];
    const given = dig(await xmlOf(await requireOk(response)), path);
    const field = (name: string): string => {
      const value = rawText(dig(given, [name]));
      if (/^[!-~]+$/.test(value)) return value;
      throw new Unreadable('unreadable', "STS's answer holds no credentials.", 'Check the endpoint and any proxy.');
    };
    return {
      accessKeyId: field('AccessKeyId'),
      secretAccessKey: field('SecretAccessKey'),
      sessionToken: field('SessionToken'),
    };
  });
}

/** A key if one is set, and otherwise the role in AWS_ROLE_ARN. */
export async function awsCredentials(run: Run): Promise<AwsCredentials> {
  const { settings, clock } = run;
  const [accessKeyId, secretAccessKey, sessionToken, role] = [
    'ACCESS_KEY_ID',
    'SECRET_ACCESS_KEY',
    'SESSION_TOKEN',
    'ROLE_ARN',
  ].map((name) => headerVariable(settings, `AWS_${name}`));
  if (accessKeyId && secretAccessKey) return { accessKeyId, secretAccessKey, sessionToken };
  if (!role) {
    const advice =
      'Set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or AWS_ROLE_ARN. For a profile, run: eval "$(aws configure export-credentials --format env)"';
    throw new Unreadable('no-credentials', 'No AWS credentials are set.', advice);
  }
  const held = assumedRoles.get(settings);
  if (held && clock.now() - held.at < RENEW_AFTER) return held.credentials;
  const credentials = assumeRole(run, role);
  assumedRoles.set(settings, { at: clock.now(), credentials });
  credentials.catch(() => assumedRoles.delete(settings));
  return credentials;
}
