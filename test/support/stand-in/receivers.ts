// A webhook's receiver, and PagerDuty's Events API v2 as its reference describes it.
export const ROUTING_KEY = 'r0ut1ngk3y0f32charact3rs00000000';

function mistakeIn({ routing_key, event_action, dedup_key = '', payload }, size) {
  if (routing_key !== ROUTING_KEY) return `Invalid routing key ${routing_key}`;
  if (size > 512_000 || dedup_key.length > 255) return 'Too long';
  if (event_action === 'resolve') return dedup_key ? undefined : 'dedup_key is missing';
  const { summary, source, severity } = payload ?? {};
  const isValid = summary?.length <= 1024 && source && ['critical', 'error', 'warning', 'info'].includes(severity);
  return event_action === 'trigger' && isValid ? undefined : 'Event object is invalid';
}

export class Receivers {
  /** The bodies that the webhook got. */
  hooked = [];
  events = [];

  routes() {
    return [
      [/^\/api\/hook\//, ({ body }) => this.hooked.push(JSON.parse(body)) && { body: 'ok' }],
      [
        /^\/v2\/enqueue$/,
        ({ body }) => {
          const event = JSON.parse(body);
          const mistake = mistakeIn(event, body.length);
          if (mistake) return { status: 400, body: { status: 'invalid event', errors: [mistake] } };
          this.events.push(event);
          return { status: 202, body: { status: 'success', dedup_key: event.dedup_key } };
        },
      ],
    ];
  }
}
