// What runs in the report's page. It builds nothing from data: it only hides what the address's fragment does not ask for.
import { watchAge } from './age.ts';
import { describeFilters, describeScope } from './captions.ts';
import { copyOnClick } from './copy.ts';
import { all, fragmentOf, one } from './dom.ts';
import { FILTERS, rowsIn, showRows, wordsOf } from './filter.ts';
import { findingIn, OVERVIEW, scopeOf } from './scope.ts';

/** Kept with each entry of the browser's history, so that Back and a reload return to it. */
interface Place {
  expanded: number[];
  top?: number;
}

const main = one('main');
const form = one<HTMLFormElement>('#filters');
const fields = all<HTMLInputElement>(FILTERS.map((name) => `[name=${name}]`).join());

const asked = () => findingIn(location.hash.slice(1) || (main.dataset.start ?? ''));
const place = (): Place => (history.state as Place | null) ?? { expanded: [] };
const keepPlace = (): void => history.replaceState({ ...place(), top: scrollY }, '');

function show(): HTMLElement | undefined {
  const { target, query, missing } = asked();
  const wanted = scopeOf(query);
  const here = rowsIn(wanted, query);
  const whole = wanted.view !== 'overview' && wordsOf(query).length > 0 ? rowsIn(OVERVIEW, query) : here;
  // A blind spot shows in every view, so one that matches does not make this view the place to look.
  const count = (rows: Set<HTMLElement>): number =>
    [...rows].filter(({ dataset }) => dataset.always === undefined).length;
  const elsewhere = count(new Set([...whole].filter((row) => !here.has(row))));
  const isWidened = count(here) === 0 && elsewhere > 0;
  const scope = isWidened ? OVERVIEW : wanted;

  for (const field of fields) {
    if (field.type === 'checkbox') field.checked = query.has(field.name);
    else if (field.value !== (query.get(field.name) ?? '')) field.value = query.get(field.name) ?? '';
  }
  document.body.dataset.view = scope.view;
  showRows(isWidened ? whole : here, { scope, query, expanded: place().expanded, target });
  describeScope(scope);
  const matches = isWidened || wordsOf(query).length === 0 ? count(here) : here.size;
  describeFilters(query, wanted, { here: matches, elsewhere }, missing ?? wanted.missing);
  document.querySelector('.current')?.classList.remove('current');
  target?.closest('[data-row]')?.classList.add('current');
  return target;
}

function arrive(): void {
  const [target, { top }] = [show(), place()];
  if (top !== undefined) return scrollTo(0, top);
  if (target) return target.scrollIntoView({ block: 'center' });
  one('#scope h2').focus({ preventScroll: true });
  scrollTo(0, 0);
}

function showMore(button: HTMLButtonElement): void {
  const shown = (): HTMLElement[] => all('[data-row]:not([hidden])', button.parentElement ?? main);
  const next = shown().length;
  history.replaceState({ expanded: [...place().expanded, Number(button.value)] }, '');
  show();
  shown()[next]?.querySelector('a')?.focus();
}

/** A link to another view takes the filters along. Those in the filters' own notice say which they keep. */
function follow(link: HTMLAnchorElement, event: MouseEvent): void {
  keepPlace();
  const isToView = /^#(?:all$|(?:group|cluster|project)=)/.test(link.getAttribute('href') ?? '');
  if (!isToView || link.closest('#filtered, h1') || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  const filters = [...asked().query].filter(([name]) => FILTERS.includes(name));
  location.hash = fragmentOf(new URLSearchParams([...findingIn(link.hash.slice(1)).query, ...filters]));
}

function unfold(button: Element): void {
  const details = one<HTMLDetailsElement>('details', (button.nextElementSibling as HTMLTemplateElement).content);
  details.open = true;
  button.parentElement?.replaceWith(details);
  one('summary', details).focus();
}

function reload(): void {
  keepPlace();
  location.reload();
}

watchAge('reloads' in main.dataset ? reload : undefined);
history.scrollRestoration = 'manual';
form.hidden = false;
form.addEventListener('submit', (event) => event.preventDefault());
for (const field of fields) {
  field.addEventListener('input', () => {
    const [{ query }, values] = [asked(), new FormData(form)];
    for (const name of FILTERS) {
      const value = values.get(name);
      if (typeof value === 'string' && value) query.set(name, value);
      else query.delete(name);
    }
    history.replaceState(place(), '', fragmentOf(query));
    show();
  });
}
addEventListener('keydown', (event) => {
  if (event.key !== '/' || (event.target as Element).matches('input, select')) return;
  event.preventDefault();
  one('[name=q]').focus();
});
addEventListener('click', copyOnClick);
addEventListener('click', (event) => {
  const pressed = (event.target as Element).closest('a, .more, .unfold');
  if (pressed instanceof HTMLAnchorElement) follow(pressed, event);
  if (pressed instanceof HTMLButtonElement) (pressed.matches('.more') ? showMore : unfold)(pressed);
});
addEventListener('scrollend', keepPlace);
addEventListener('hashchange', arrive);
// The browser scrolls to a fragment that is an element's id when it has loaded the page, so this must come after.
if (location.hash || history.state) addEventListener('load', arrive);
show();
