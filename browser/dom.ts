export function all<Found extends HTMLElement = HTMLElement>(selector: string, root: ParentNode = document): Found[] {
  return [...root.querySelectorAll<Found>(selector)];
}

/** For what every report's page has. */
export function one<Found extends HTMLElement = HTMLElement>(selector: string, root: ParentNode = document): Found {
  const found = root.querySelector<Found>(selector);
  if (!found) throw new Error(`The page has no ${selector}`);
  return found;
}

/** Slashes may stay as they are in a fragment, where they read better. */
export function fragmentOf(query: URLSearchParams): string {
  return `#${query.toString().replaceAll('%2F', '/') || 'all'}`;
}
