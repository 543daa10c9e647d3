// Terraform's http backend, which GitLab offers: one URL is one state. It has no listing, and no way to read a lock.
import { hasUserPart, isSecure, shownAddress } from '../../../io/addresses.ts';
import { call } from '../../../io/call.ts';
import type { Settings } from '../../../io/settings.ts';
import { Unreadable } from '../../../model/blind-spot.ts';
import type { ListedState, RemoteBackend } from './backend.ts';
import { bytesOf, get, requestCause, requireOk } from './request.ts';

const SIGN_IN =
  'Set TF_HTTP_USERNAME and TF_HTTP_PASSWORD. If the states are on several hosts, set TF_HTTP_ADDRESS to the one that the password is for.';

function isHttp(address: string): boolean {
  return /^https?:\/\//.test(address);
}

/** The variables name no host. They are for that of TF_HTTP_ADDRESS, or else for the only host that has states. */
function authorization({ terraformVariables: variables }: Settings, url: URL, all: string[]): Record<string, string> {
  const { TF_HTTP_USERNAME: username, TF_HTTP_PASSWORD: password = '', TF_HTTP_ADDRESS: address } = variables;
  const candidates = address ? [address] : all.filter(isHttp);
  const isForThisHost = candidates.every((each) => URL.canParse(each) && new URL(each).origin === url.origin);
  if (!(username || password) || !isForThisHost) return {};
  // A secret that was saved from a file often ends in a line break.
  const pair = `${username?.trim() ?? ''}:${password.replace(/[\r\n]+$/, '')}`;
  return { authorization: `Basic ${Buffer.from(pair).toString('base64')}` };
}

function urlMistake(address: string): string | undefined {
  if (!URL.canParse(address)) return 'is not a valid URL';
  if (hasUserPart(address))
    return 'must not hold credentials; set TF_HTTP_USERNAME and TF_HTTP_PASSWORD, and write any other @ as %40';
  if (address.includes('*')) return 'cannot be a glob, since the http backend has no listing; name each state';
  return isSecure(new URL(address)) ? undefined : 'must be https://, since plain http:// is only for this machine';
}

export const http: RemoteBackend = {
  schemes: ['https', 'http'],
  mistakeIn: urlMistake,

  async list(run, { glob: address }, all) {
    const url = new URL(address);
    const headers = authorization(run.settings, url, all);
    const open: ListedState['open'] = (consume, heldVersion) =>
      call(run, 'http', async (signal) => {
        const response = await get(url, { ...headers, ...(heldVersion && { 'if-none-match': heldVersion }) }, signal);
        if (response.status === 304 && heldVersion) return 'unchanged';
        // Terraform takes this for a new state, so a mistyped address would otherwise look like one without clusters.
        if (response.status === 204 || (response.ok && response.headers.get('content-length') === '0'))
          throw new Unreadable('not-found', 'There is no state at this address.', 'Check it, or apply once.');
        const result = await consume(bytesOf(await requireOk(response)));
        return { result, version: response.headers.get('etag') ?? undefined };
      });
    return [{ source: shownAddress(address), open }];
  },

  causeOf(error, address) {
    const { host } = new URL(address);
    const access = 'GitLab wants the Developer role, and a token with the scope `read_api`.';
    return requestCause(error, host, {
      401: { code: 'no-credentials', reason: `${host} wants valid credentials.`, advice: SIGN_IN },
      403: { code: 'permission-denied', reason: `${host} refused access to it.`, advice: `${SIGN_IN} ${access}` },
      404: {
        code: 'not-found',
        reason: `${host} has no such state, or hides it from this user.`,
        advice: `Check the address. ${SIGN_IN}`,
      },
    });
  },
};
