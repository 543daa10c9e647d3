// An incident is the alerts that a destination is told of together. Its key is their topic, such as `group edge`.
import { projectOf } from '../model/ids.ts';
import type { Ledger, Receipt } from '../store/ledger.ts';
import { type About, isProblem } from './alert.ts';

export const PROBLEM_TOPICS = {
  'blind-spot': 'blind spots',
  'broken-matrix': 'broken matrix',
  'over-limit': 'audit over its limit',
};

/** The incidents of a run that has no report. */
export const NO_AUDIT = [PROBLEM_TOPICS['broken-matrix'], PROBLEM_TOPICS['over-limit']];

export function topicOf(about: About): string {
  if (isProblem(about)) return PROBLEM_TOPICS[about.kind];
  const { kind, group, cluster, subject } = about;
  if (kind === 'rollout') return `rollout ${subject}`;
  if (group !== null) return `group ${group}`;
  return cluster === null ? 'the matrix' : `project ${projectOf(cluster)}`;
}

/** One of `slack.routes` makes the key `to #payments: group edge`. */
export function incidentKey(about: About, routedTo?: string): string {
  return routedTo === undefined ? topicOf(about) : `to ${routedTo}: ${topicOf(about)}`;
}

export interface KeyParts {
  topic: string;
  routedTo?: string;
  group?: string;
  project?: string;
}

export function parseKey(key: string): KeyParts {
  const [, routedTo, topic = key] = /^to (.+?): (.*)$/s.exec(key) ?? [];
  const named = (type: string): string | undefined =>
    topic.startsWith(`${type} `) ? topic.slice(type.length + 1) : undefined;
  return { topic, routedTo, group: named('group'), project: named('project') };
}

export function receiptKey(destination: string, incident: string): string {
  return `${destination}|${incident}`;
}

/** One destination's receipts, by incident. */
export function receiptsOf({ receipts }: Ledger, destination: string): Map<string, Receipt> {
  const prefix = receiptKey(destination, '');
  const own = Object.entries(receipts).filter(([key]) => key.startsWith(prefix));
  return new Map(own.map(([key, receipt]) => [key.slice(prefix.length), receipt]));
}
