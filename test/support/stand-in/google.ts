// GKE, Compute, Logging and the metadata server.
import { instanceGroupsOf } from '../compute.ts';
import { googleError, notFound, page } from './http.ts';

export const TOKEN = 'stand-in-token';

function byZone(items, key, { query }, standIn, zones = []) {
  const { items: cut, nextPageToken } = page(items, query, standIn.pageSize);
  const scoped = Object.fromEntries(
    zones.map(({ name }) => [`zones/${name}`, { warning: { code: 'NO_RESULTS_ON_PAGE' } }]),
  );
  for (const item of cut) {
    const scope = `zones/${item.zone.split('/').at(-1)}`;
    scoped[scope] = { [key]: [...(scoped[scope]?.[key] ?? []), item] };
  }
  return { body: { items: scoped, nextPageToken } };
}

/** v1beta1, which provider 3 reads, repeats a setting under an older name. */
function asAsked({ path }, cluster) {
  const identity = cluster?.workloadIdentityConfig;
  if (!identity || !path.startsWith('/v1beta1')) return cluster;
  return { ...cluster, workloadIdentityConfig: { ...identity, identityNamespace: identity.workloadPool } };
}

export function googleRoutes(standIn) {
  const clustersOf = (project) => standIn.projects.get(project) ?? [];
  const groupsOf = (project) => instanceGroupsOf(clustersOf(project), standIn.sizes, standIn.creating);
  const find = (project, location, name) =>
    clustersOf(project).find((each) => each.location === location && each.name === name);
  const found = (body, what) => (body ? { body } : notFound(what));
  // Old providers add the API's version to an endpoint that has it already.
  const cluster = '^(?:/v1(?:beta1)?)+/projects/([^/]+)/locations/([^/]+)/clusters/([^/:]+)';
  return [
    [
      /^\/computeMetadata\/v1\/instance\/service-accounts\/default\/token$/,
      () => ({ body: { access_token: TOKEN, expires_in: 3600 } }),
    ],
    [
      /^\/v1\/projects\/([^/]+)\/locations\/-\/clusters$/,
      (_request, project) => ({
        body: {
          clusters: clustersOf(project).length > 0 ? clustersOf(project) : undefined,
          missingZones: standIn.missingZones[project],
        },
      }),
    ],
    [new RegExp(`${cluster}$`), (request, ...ref) => found(asAsked(request, find(...ref)), 'The cluster')],
    [
      new RegExp(`${cluster}/nodePools$`),
      (_request, ...ref) => found(find(...ref) && { nodePools: find(...ref).nodePools }, 'The cluster'),
    ],
    [
      new RegExp(`${cluster}/nodePools/([^/]+)$`),
      (_request, project, location, name, pool) =>
        found(
          find(project, location, name)?.nodePools.find((each) => each.name === pool),
          'The pool',
        ),
    ],
    [
      /^\/compute\/v1\/projects\/[^/]+\/zones$/,
      ({ query }) => ({ body: page(standIn.zones, query, standIn.pageSize) }),
    ],
    [
      /^\/compute\/v1\/projects\/[^/]+\/aggregated\/machineTypes$/,
      (request) => {
        const wanted = standIn.machineTypes.filter(
          ({ name }) => request.query.get('filter')?.includes(`(name = "${name}")`) ?? true,
        );
        return byZone(wanted, 'machineTypes', request, standIn, standIn.zones);
      },
    ],
    [
      /^\/compute\/v1\/projects\/([^/]+)\/aggregated\/instanceGroupManagers$/,
      (request, project) => byZone(groupsOf(project), 'instanceGroupManagers', request, standIn, standIn.zones),
    ],
    [
      /^\/compute\/\w+\/projects\/([^/]+)\/zones\/([^/]+)\/instanceGroupManagers(?:\/([^/]+))?$/,
      (_request, project, zone, name) => {
        const items = groupsOf(project).filter((group) => group.zone.endsWith(`/${zone}`));
        return name
          ? found(
              items.find((group) => group.name === name),
              'The group',
            )
          : { body: { items } };
      },
    ],
    [
      /^\/v2\/entries:list$/,
      ({ body }) => {
        const { resourceNames, pageToken = 0 } = JSON.parse(body);
        if (resourceNames.length > 100) return googleError(400, 'At most 100 resource names are allowed');
        const all = resourceNames.flatMap((name) => standIn.auditLog[name.replace('projects/', '')] ?? []);
        const { items, nextPageToken } = page(all, new URLSearchParams({ pageToken }), standIn.pageSize);
        return { body: { entries: items, nextPageToken } };
      },
    ],
  ];
}
