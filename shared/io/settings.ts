import { getHeapStatistics } from 'node:v8';
import parseDuration from 'parse-duration';
import { HOUR, MINUTE, SECOND } from '../base/clock.ts';
import { UsageError } from '../base/errors.ts';
import { MIB } from '../base/quantities.ts';

/** The services whose address a variable can replace. */
export type Api =
  'container' | 'compute' | 'cloudquotas' | 'storage' | 'logging' | 'resourceManager' | 'tfe' | 'pagerduty';

export interface Settings {
  matrix?: string;
  store?: string;
  slackToken?: string;
  slackApiUrl?: string;
  /** The addresses and keys of the matrix's `notify`, by variable. */
  notifySecrets: Environment;
  endpoints: Partial<Record<Api, URL>>;
  /** The TF_ and AWS_ variables, from which the state backends take their credentials as Terraform does. */
  terraformVariables: Environment;
  /** How long a whole run may take, in milliseconds. */
  deadline: number;
  /** How long one call may take, in milliseconds. */
  timeout: number;
  /** Node's limit for the heap, in bytes. It decides how large an audit may be. */
  heap: number;
  /** From this many bytes on, the ledger keeps a journal. No variable sets it. */
  journalFrom: number;
}

type Environment = Record<string, string | undefined>;

function text(environment: Environment, name: string): string | undefined {
  return environment[name]?.trim() || undefined;
}

function url(environment: Environment, name: string): URL | undefined {
  const value = text(environment, name);
  if (value === undefined) return undefined;
  if (/^https?:\/\//.test(value) && URL.canParse(value)) return new URL(value);
  throw new UsageError(`${name} must be an address such as http://127.0.0.1:8085`);
}

function duration(environment: Environment, name: string, usual: number): number {
  const value = text(environment, name);
  if (value === undefined) return usual;
  const milliseconds = /^(?:[\d.]+(?:ms|s|m|h))+$/.test(value) ? parseDuration(value) : null;
  if (milliseconds && milliseconds <= 12 * HOUR) return milliseconds;
  throw new UsageError(`${name} must be a duration such as 90s or 4m, of at most 12h`);
}

export function readSettings(environment: Environment = process.env): Settings {
  return {
    matrix: text(environment, 'GKE_PARITY_MATRIX'),
    store: text(environment, 'GKE_PARITY_STORE'),
    slackToken: text(environment, 'SLACK_BOT_TOKEN'),
    slackApiUrl: url(environment, 'GKE_PARITY_SLACK_API_URL')?.href,
    notifySecrets: Object.fromEntries(
      Object.keys(environment).flatMap((name) =>
        name.startsWith('GKE_PARITY_NOTIFY_') ? [[name, text(environment, name)]] : [],
      ),
    ),
    endpoints: {
      container: url(environment, 'GKE_PARITY_CONTAINER_ENDPOINT'),
      compute: url(environment, 'GKE_PARITY_COMPUTE_ENDPOINT'),
      cloudquotas: url(environment, 'GKE_PARITY_CLOUD_QUOTAS_ENDPOINT'),
      storage: url(environment, 'GKE_PARITY_STORAGE_ENDPOINT'),
      logging: url(environment, 'GKE_PARITY_LOGGING_ENDPOINT'),
      resourceManager: url(environment, 'GKE_PARITY_RESOURCE_MANAGER_ENDPOINT'),
      pagerduty: url(environment, 'GKE_PARITY_PAGERDUTY_ENDPOINT'),
      tfe: url(environment, 'GKE_PARITY_TFE_ENDPOINT'),
    },
    terraformVariables: Object.fromEntries(Object.entries(environment).filter(([name]) => /^(?:TF|AWS)_/.test(name))),
    deadline: duration(environment, 'GKE_PARITY_DEADLINE', 4 * MINUTE),
    timeout: duration(environment, 'GKE_PARITY_TIMEOUT', 20 * SECOND),
    heap: getHeapStatistics().heap_size_limit,
    journalFrom: MIB,
  };
}
