import type { Action } from "../commands/registry";

/** A virtual list draws a few cards beyond those in view, so a card's neighbours are always there. */
function cardsIn(scope: ParentNode | null): HTMLElement[] {
  return [...(scope?.querySelectorAll<HTMLElement>(".card") ?? [])];
}

function focus(card: HTMLElement | undefined) {
  card?.querySelector<HTMLElement>(".card-title")?.focus({ preventScroll: true });
  card?.scrollIntoView({ block: "nearest", inline: "nearest" });
}

/** With no card in focus, the first step is to the first card. */
export function stepTo(neighbour: (card: HTMLElement) => HTMLElement | undefined): Action | undefined {
  const [first] = cardsIn(document);
  const current = document.activeElement?.closest<HTMLElement>(".card");
  return first && { run: () => focus(current ? neighbour(current) : first) };
}

export function cardBelow(card: HTMLElement, steps: 1 | -1): HTMLElement | undefined {
  const column = cardsIn(card.closest(".column"));
  return column[column.indexOf(card) + steps];
}

/** The nearest in height, in the next column that has any. */
export function cardBeside(card: HTMLElement, steps: 1 | -1): HTMLElement | undefined {
  const columns = [...document.querySelectorAll(".column")].map(cardsIn).filter((cards) => cards.length);
  const distance = (other: HTMLElement) =>
    Math.abs(other.getBoundingClientRect().top - card.getBoundingClientRect().top);
  return columns[columns.findIndex((cards) => cards.includes(card)) + steps]?.sort(
    (a, b) => distance(a) - distance(b),
  )[0];
}

let lastFocused: { key: string; card: HTMLElement } | undefined;

export function noteFocus(key: string, card: HTMLElement) {
  lastFocused = { key, card };
}

/** A card that moves to another column, or is returned to from its page, is drawn anew and so loses the focus. */
export function regainFocus(key: string, card: HTMLElement | null) {
  if (
    card &&
    lastFocused?.key === key &&
    !lastFocused.card.isConnected &&
    document.activeElement === document.body
  ) {
    card.querySelector<HTMLElement>(".card-title")?.focus({ preventScroll: true });
  }
}
