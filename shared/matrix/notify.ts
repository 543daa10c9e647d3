// Where alerts go: the matrix's `slack` and `notify`.
import * as z from 'zod';
import { choice, custom, duration, Invalid, nameOf, object, STRING, text, withShorthand } from './parts.ts';
import { selector } from './selectors.ts';

const min_severity = choice(['warning', 'critical']).describe('The lowest severity to announce. warning if left out.');

const slackSettings = {
  channel: text.describe('"#name", or a channel id.'),
  min_severity,
  for: duration.describe('How long a finding must last before it is announced.'),
  remind: duration.describe(
    'How often to remind of an open incident; 0 for never. Left out: daily if it is critical, else weekly.',
  ),
  upgrade_grace: duration.describe("How long versions may differ while GKE's own upgrade goes round. 14d if left out."),
};

const routes = z
  .array(object({ select: selector, ...slackSettings }).required({ select: true }))
  .describe("Settings by cluster. The first route that matches counts, and a group's own settings win over it.");

export const slack = withShorthand('channel', object(slackSettings), STRING);
export const slackWithRoutes = withShorthand('channel', object({ ...slackSettings, routes }), STRING);

/** The variable that holds the secret of an entry of `notify`. */
export function notifyVariable(name: string): string {
  return `GKE_PARITY_NOTIFY_${name.toUpperCase().replaceAll('-', '_')}`;
}

function checkNames(entries: Record<string, unknown>, context: z.RefinementCtx): void {
  const names = Object.keys(entries);
  for (const name of names) {
    const complain = (message: string): void => context.addIssue({ code: 'custom', message, path: [name] });
    const first = names.find((other) => notifyVariable(other) === notifyVariable(name));
    if (!/^[a-z0-9][\w-]{0,62}$/i.test(name))
      complain('must be named with at most 63 letters, digits, dashes or underscores');
    else if (first !== name) complain(`would share ${notifyVariable(name)} with ${first}; rename one of them`);
  }
}

export function notifySchema(types: string[]) {
  const select = selector.describe('Only findings about these clusters.');
  // A mistake in the matrix is announced everywhere, so what may be a secret is not repeated.
  const type = custom(STRING, (raw) => {
    if (/^[a-z]{1,16}$/i.test(nameOf(raw))) return raw;
    throw new Invalid(`must be one of ${types.join(', ')}. An address or key goes in a GKE_PARITY_NOTIFY_ variable`);
  })
    .pipe(choice(types))
    .meta({ enum: types });
  const entry = object({ type, min_severity, select }).required({ type: true });
  return z
    .record(z.string(), withShorthand('type', entry, { enum: types }))
    .superRefine(checkNames)
    .describe('Destinations beside Slack, by name. Each has its secret in GKE_PARITY_NOTIFY_NAME.');
}
