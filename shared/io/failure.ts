// Turns whatever a Google client throws into a cause that a person can act on.
import { SECOND } from '../base/clock.ts';
import { isBug, messageOf } from '../base/errors.ts';
import { dig, rawRecords, rawText } from '../base/json.ts';
import { clipped } from '../base/text.ts';
import { bugCause, type Cause, Unreadable } from '../model/blind-spot.ts';
import { OverLimit } from './audit-size.ts';
import { parseJson } from './text-file.ts';

/** What a call needs, for the advice when it is refused. */
export interface Access {
  service: string;
  permission: string;
  role: string;
  /** A project id, a gs:// bucket, `folders/ID` or `organizations/ID`. */
  resource: string;
}

export class TimedOut extends Error {}
export class DeadlinePassed extends Error {}

export const NO_CREDENTIALS: Cause = {
  code: 'no-credentials',
  reason: 'No usable Google credentials were found.',
  advice: 'Run `gcloud auth application-default login`, or set GOOGLE_APPLICATION_CREDENTIALS.',
};

const RATE_LIMIT_REASONS = ['rateLimitExceeded', 'userRateLimitExceeded', 'quotaExceeded', 'RATE_LIMIT_EXCEEDED'];
const DISABLED_REASONS = ['accessNotConfigured', 'SERVICE_DISABLED'];
/** gcloud's own projects. User credentials count against them until a quota project is set. */
const GOOGLES_PROJECTS = ['764086051850', '32555940559'];
const ENCRYPTED_REASON = 'resourceIsEncryptedWithCustomerEncryptionKey';

/** Refusals that no role mends, by the reasons that Google gives for them. */
const NOT_ABOUT_ROLES = [
  {
    reasons: ['ACCESS_TOKEN_SCOPE_INSUFFICIENT'],
    why: 'The credentials lack the cloud-platform scope.',
    advice: 'Give the VM or node pool that scope, or sign in again with `gcloud auth application-default login`.',
  },
  {
    reasons: ['SECURITY_POLICY_VIOLATED', 'vpcServiceControls'],
    why: 'VPC Service Controls refused the call.',
    advice: 'Run the audit inside the perimeter, or add an ingress rule for its identity.',
  },
  {
    reasons: ['USER_PROJECT_DENIED'],
    why: "The credentials' quota project cannot be used.",
    advice: 'Choose one that you may use: gcloud auth application-default set-quota-project PROJECT',
  },
  {
    reasons: ['BILLING_DISABLED'],
    why: 'Billing is off in the project.',
    advice: 'Link a billing account to it, or leave it out of the audit.',
  },
];

export function statusOf(error: unknown): number | undefined {
  const candidates = [dig(error, ['response', 'status']), dig(error, ['status']), dig(error, ['code'])];
  return candidates.find((status): status is number => typeof status === 'number' && status >= 100);
}

/** Google's error object. Each client keeps it somewhere else, the REST clients as the text of the message. */
function bodyOf(error: unknown): unknown {
  return dig(error, ['response', 'data', 'error']) ?? dig(parseJson(messageOf(error)), ['error']) ?? error;
}

function detailsOf(error: unknown): Record<string, unknown>[] {
  return ['errors', 'details'].flatMap((list) => rawRecords(dig(bodyOf(error), [list])));
}

function hasReason(error: unknown, reasons: string[]): boolean {
  return detailsOf(error).some(({ reason }) => reasons.includes(rawText(reason)));
}

export function googleSays(error: unknown): string {
  const message = rawText(dig(bodyOf(error), ['message'])).trim();
  return /^[^<{]/.test(message) ? ` Google says: ${clipped(message, 300)}` : '';
}

export function isTimeout(error: unknown): boolean {
  const names = [dig(error, ['name']), dig(error, ['cause', 'name']), dig(error, ['code']), dig(error, ['type'])];
  return (
    error instanceof TimedOut ||
    names.some((name) => ['AbortError', 'TimeoutError', 'request-timeout'].includes(rawText(name)))
  );
}

export function isRateLimit(error: unknown): boolean {
  return statusOf(error) === 429 || hasReason(error, RATE_LIMIT_REASONS);
}

/** How many milliseconds the server asked to be left alone for, or 0. */
export function retryAfter(error: unknown): number {
  const headers = dig(error, ['response', 'headers']);
  // Some clients give a Headers object, and some a plain one.
  const value = rawText(
    typeof dig(headers, ['get']) === 'function'
      ? (headers as Headers).get('retry-after')
      : dig(headers, ['retry-after']),
  );
  return Math.max(0, Number(value) * SECOND || Date.parse(value) - Date.now() || 0);
}

/** The project, by id or number, that a refusal is about. It may be the caller's, not the target's. */
function consumerIn(error: unknown, reasons: string[], words: RegExp): string | undefined {
  const details = hasReason(error, reasons) ? detailsOf(error) : [];
  const consumer = details.map((detail) => rawText(dig(detail, ['metadata', 'consumer']))).find(Boolean);
  return consumer?.replace('projects/', '') ?? words.exec(googleSays(error))?.[1];
}

/** The project in which Google says that the API is off. */
export function disabledIn(error: unknown): string | undefined {
  return consumerIn(error, DISABLED_REASONS, /has not been used in project (\S+) before/);
}

/** The project in which Google says that billing is off. */
export function unbilledIn(error: unknown): string | undefined {
  return consumerIn(error, ['BILLING_DISABLED'], /enable billing on project #?(\S+)/);
}

/** The auth libraries give these failures no code, only words. */
function lacksCredentials(error: unknown): boolean {
  const words =
    /default credentials|GOOGLE_APPLICATION_CREDENTIALS|invalid_grant|invalid_rapt|does not exist, or it is not a file/;
  return statusOf(error) === 401 || words.test(rawText(dig(bodyOf(error), ['message'])) || messageOf(error));
}

/** Whether trying again may help. */
export function isPassing(error: unknown): boolean {
  if (
    error instanceof Unreadable ||
    error instanceof OverLimit ||
    error instanceof DeadlinePassed ||
    lacksCredentials(error)
  )
    return false;
  if (isBug(error)) return false;
  const status = statusOf(error);
  return status === undefined || status === 408 || status >= 500 || isRateLimit(error);
}

const GCLOUD_GROUPS: [prefix: string, group: string][] = [
  ['gs://', 'storage buckets'],
  ['folders/', 'resource-manager folders'],
  ['organizations/', 'organizations'],
];

function grant({ resource, role }: Access): string {
  const group = GCLOUD_GROUPS.find(([prefix]) => resource.startsWith(prefix))?.[1] ?? 'projects';
  const name = resource.replace(/^(?:folders|organizations)\//, '');
  return `gcloud ${group} add-iam-policy-binding ${name} --member=PRINCIPAL --role=${role}`;
}

function refusal(error: unknown, access: Access): Cause | undefined {
  const { service, permission, resource } = access;
  if (GOOGLES_PROJECTS.includes(disabledIn(error) ?? '') || googleSays(error).includes('requires a quota project')) {
    const advice = `Name a project in which ${service} is enabled: gcloud auth application-default set-quota-project PROJECT`;
    return { code: 'api-disabled', reason: `The credentials have no quota project, which ${service} needs.`, advice };
  }
  if (
    hasReason(error, DISABLED_REASONS) ||
    /has not been used in project .* or it is disabled/.test(googleSays(error))
  ) {
    const project = disabledIn(error) ?? resource;
    const advice = `Enable it: gcloud services enable ${service} --project=${project}`;
    return { code: 'api-disabled', reason: `The API ${service} is disabled in project ${project}.`, advice };
  }
  if (hasReason(error, [ENCRYPTED_REASON]) || /customer-supplied encryption key/i.test(messageOf(error))) {
    const advice =
      'Pipe it in (terraform state pull | gke-parity audit --state -), or encrypt the bucket with Cloud KMS.';
    return { code: 'encrypted', reason: 'It is encrypted with a customer-supplied key.', advice };
  }
  const other = NOT_ABOUT_ROLES.find(({ reasons }) => hasReason(error, reasons));
  if (other) return { code: 'permission-denied', reason: `${other.why}${googleSays(error)}`, advice: other.advice };
  if (statusOf(error) === 403) {
    const reason = `Permission ${permission} was denied on ${resource}.${googleSays(error)}`;
    return { code: 'permission-denied', reason, advice: `Check the name, and grant ${permission}: ${grant(access)}` };
  }
  if (statusOf(error) === 404)
    return { code: 'not-found', reason: `It was not found.${googleSays(error)}`, advice: 'Check the name.' };
  return undefined;
}

export function deadlineCause(service: string): Cause {
  const advice = 'If it lasts, raise GKE_PARITY_DEADLINE or split the matrix.';
  return { code: 'deadline', reason: `The run had no more time to wait for ${service}.`, advice };
}

export function causeOf(error: unknown, access: Access): Cause {
  if (error instanceof Unreadable) return error.why;
  if (isBug(error)) return bugCause(error);
  if (lacksCredentials(error)) return NO_CREDENTIALS;
  const { service } = access;
  if (error instanceof DeadlinePassed) return deadlineCause(service);
  const later = 'Try again. If it lasts, check https://status.cloud.google.com and the network.';
  if (isTimeout(error)) return { code: 'timeout', reason: `${service} did not answer in time.`, advice: later };
  if (isRateLimit(error)) {
    return {
      code: 'rate-limited',
      reason: `The quota of ${service} is used up.`,
      advice: 'Audit less often, or raise the quota.',
    };
  }
  const status = statusOf(error);
  const what = status
    ? `answered HTTP ${status}.${googleSays(error)}`
    : `gave no usable answer (${rawText(dig(error, ['code'])) || rawText(dig(error, ['name']))}).`;
  return refusal(error, access) ?? { code: 'unavailable', reason: `${service} ${what}`, advice: later };
}
