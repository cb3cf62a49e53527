import { write } from "../sync/api";
import type { Item } from "./items";

const MOST_IN_A_CALL = 1000;

export async function mark(items: Item[], marks: { read?: boolean; done?: boolean }) {
  for (let start = 0; start < items.length; start += MOST_IN_A_CALL) {
    const ids = items.slice(start, start + MOST_IN_A_CALL).map((item) => item.id);
    await write("mark_inbox", { ids, ...marks });
  }
}
