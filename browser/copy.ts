// The buttons that copy a command, or a link to the view.
const SHOWN_FOR = 2000;

async function copyWith(button: HTMLElement, text: string): Promise<void> {
  const label = (button.dataset.label ??= button.textContent);
  try {
    await navigator.clipboard.writeText(text);
    button.textContent = 'Copied';
  } catch {
    // A page that is not served securely has no clipboard.
    button.textContent = 'Not copied';
  }
  setTimeout(() => (button.textContent = label), SHOWN_FOR);
}

export function copyOnClick({ target }: Event): void {
  if (!(target instanceof HTMLButtonElement)) return;
  const code = target.closest('.fix')?.querySelector('pre');
  if (code) getSelection()?.selectAllChildren(code);
  // The address of a page from a bucket holds a token, and does not open for anyone else.
  const text = code?.textContent ?? (target.dataset.address && target.dataset.address + location.hash);
  if (text) void copyWith(target, text);
}
