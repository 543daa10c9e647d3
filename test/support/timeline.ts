// Successive scheduled runs through the real clients, on a clock that the test moves.
import { runAsScheduled } from '../../functions/scheduled.ts';
import { readSettings } from '../../shared/io/settings.ts';
import { fakeClock, runAt } from './audits.ts';
import { cluster, withConfig } from './clusters.ts';
import { stateOf } from './states.ts';

export const [WEB, DB] = ['acme/us-central1/web', 'acme-db/us-east1/db'];
export const STORE = 'gs://parity/store';
export const LEDGER = `${STORE}/ledger.json`;
export const MINUTES = 60_000;
export const HOURS = 60 * MINUTES;

export function matrixWith({ slack = '"#infra"', db = '', more = '' } = {}) {
  return `version: 1
terraform: { states: ["gs://tf/*.tfstate"] }
groups:
  web: { clusters: [${WEB}] }
  db: { clusters: [${DB}], ${db} }
slack: ${slack}
${more}`;
}

export function deploy(standIn, matrix = matrixWith()) {
  standIn.buckets.put('gs://parity/parity.yaml', matrix);
  standIn.buckets.put('gs://tf/web.tfstate', stateOf(cluster(WEB)));
  standIn.buckets.put('gs://tf/db.tfstate', stateOf(cluster(DB)));
  standIn.clusters = [cluster(WEB), cluster(DB)];
  return { ...standIn.env, GKE_PARITY_MATRIX: 'gs://parity/parity.yaml', GKE_PARITY_STORE: STORE };
}

export class Timeline {
  clock = fakeClock();
  logs = [];

  constructor(standIn, matrix, env = {}) {
    this.standIn = standIn;
    this.env = { ...deploy(standIn, matrixWith(matrix)), ...env };
    this.settings = readSettings(this.env);
    standIn.buckets.throttleBy = this.clock;
  }

  set matrix(changes) {
    this.standIn.buckets.put('gs://parity/parity.yaml', typeof changes === 'string' ? changes : matrixWith(changes));
  }

  /** Changes the pools' node_config by hand. */
  byHand(web = {}, db = {}) {
    this.standIn.clusters = [withConfig(WEB, web), withConfig(DB, db)];
  }

  /** One run. `said` has what it did in Slack, as `post|edit|reply|broadcast CHANNEL: TEXT`. */
  async run({ after = 15 * MINUTES, delivery } = {}) {
    this.clock.time += after;
    const { history } = this.standIn.slack;
    const from = history.length;
    const log = (severity, event, message, fields) => this.logs.push({ severity, event, message, ...fields });
    const run = { ...runAt(this.clock.time, this.env), settings: this.settings, clock: this.clock, log };
    const outcome = await runAsScheduled(run, delivery).catch((error) => ({ error }));
    const said = history.slice(from).map(({ method, thread, broadcast, channel, title, text }) => {
      if (thread) return `${broadcast ? 'broadcast' : 'reply'} ${channel}: ${text}`;
      return `${method === 'chat.update' ? 'edit' : 'post'} ${channel}: ${title ?? text}`;
    });
    return { ...outcome, said, report: outcome.result?.report };
  }

  async said(options) {
    return (await this.run(options)).said;
  }
}
