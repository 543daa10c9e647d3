// Compute Engine's generated clients, each built on only the part of the API's schema that its dataset uses.
// The whole schema is 11 MB. Building it takes an audit of 100 clusters in a new process from 2.4 s of CPU to 4.0 s.
import type * as Gax from 'google-gax';
import * as z from 'zod';
import { dig, type Raw } from '../../base/json.ts';
import { notAnswered } from '../../io/answers.ts';
import { call } from '../../io/call.ts';
import { TimedOut } from '../../io/failure.ts';
import { googleAuth } from '../../io/google-auth.ts';
import { perSettings } from '../../io/per-settings.ts';
import type { Run } from '../../io/run.ts';
import { endpointOptions } from './clients.ts';

/** Services with the methods that are called, and messages with the fields that are read. */
type UsedSchema = Record<string, string[] | 'all'>;

export const PAGE_FIELDS = ['items', 'nextPageToken'];

/** The client decodes an error with status 200 as a last page with no items. A real one has some, if only empty zones. */
const PAGE = z.union([
  z.object({ nextPageToken: z.string().min(1) }),
  z.object({ items: z.custom<object>((items) => Object.keys(items ?? {}).length > 0) }),
]);

const PACKAGE = ['google', 'cloud', 'compute', 'v1'];

function usedPart(schema: unknown, used: UsedSchema): Raw {
  const definitions = dig(schema, [...PACKAGE.flatMap((name) => ['nested', name]), 'nested']);
  const kept = Object.entries(used).map(([name, members]) => {
    const definition = dig(definitions, [name]) as Raw;
    if (members === 'all') return [name, definition];
    const kind = definition.methods ? 'methods' : 'fields';
    return [name, { [kind]: Object.fromEntries(members.map((member) => [member, dig(definition, [kind, member])])) }];
  });
  return PACKAGE.reduceRight<Raw>((inner, name) => ({ nested: { [name]: inner } }), {
    nested: Object.fromEntries(kept),
  });
}

/** A generated client takes its gax library as a second argument. This one builds only the used part of the schema. */
async function gaxFor(used: UsedSchema): Promise<typeof Gax> {
  const { default: gax } = await import('google-gax');
  class GrpcClient extends gax.fallback.GrpcClient {
    override loadProtoJSON(schema: Gax.protobuf.INamespace): Gax.protobuf.Root {
      return super.loadProtoJSON(usedPart(schema, used));
    }
    override async createStub(...given: Parameters<Gax.fallback.GrpcClient['createStub']>) {
      const stub = await super.createStub(...given);
      for (const [name, send] of Object.entries(stub).filter(([key]) => key !== 'close'))
        stub[name] = (request, options, metadata, done) =>
          send(request, options, metadata, (error, page) =>
            error || PAGE.safeParse(page).success
              ? done?.(error, page)
              : done?.(notAnswered('a list from Compute Engine')),
          );
      return stub;
    }
  }
  return { ...gax, fallback: { ...gax.fallback, GrpcClient } } as unknown as typeof Gax;
}

type ClientClass<Client> = new (options: Gax.ClientOptions, gax: typeof Gax) => Client;

/** Makes one of the client's `...Async` listings, and returns all of its items or throws. */
type Lister<Client> = <Item>(
  run: Run,
  list: (client: Client, options: Gax.CallOptions) => AsyncIterable<Item>,
) => Promise<Item[]>;

/** `load` imports the client by its deep path, because the package's root loads a hundred other clients. */
export function computeLister<Client extends { initialize(): Promise<unknown> }>(
  load: () => Promise<ClientClass<Client>>,
  used: UsedSchema,
): Lister<Client> {
  const clientFor = perSettings(async (settings) => {
    const options = { auth: await googleAuth(settings), ...endpointOptions(settings, 'compute') };
    const client = new (await load())(options, await gaxFor(used));
    await client.initialize();
    return client;
  });
  return async (run, list) => {
    const client = await clientFor(run.settings);
    const listAll = async () => {
      let timer: NodeJS.Timeout | undefined;
      // The client fetches pages as they are needed, and its own timeout for one does not always fire.
      const stalled = new Promise<never>((_resolve, reject) => {
        timer = setTimeout(() => reject(new TimedOut()), run.settings.timeout);
      });
      const collect = async () => {
        const items = [];
        // The options are new each time, because the client writes the project's routing header into them.
        for await (const item of list(client, { autoPaginate: false })) {
          items.push(item);
          timer?.refresh();
        }
        return items;
      };
      return Promise.race([collect(), stalled]).finally(() => clearTimeout(timer));
    };
    // Each page is timed above. The listing as a whole has until the deadline.
    return call(run, 'compute', listAll, { timeout: Infinity });
  };
}
