import { Catalog, type Document, type Hit, type Kind } from "./catalog";

export type Message =
  | { do: "clear"; kind: Kind }
  | { do: "set"; kind: Kind; documents: [id: string, document?: Document][] }
  | { do: "search"; query: string; limit: number };

const catalog = new Catalog();

function answer(message: Message): Hit[] {
  if (message.do === "search") return catalog.search(message.query, message.limit);
  if (message.do === "clear") catalog.clear(message.kind);
  else for (const [id, document] of message.documents) catalog.set(message.kind, id, document);
  return [];
}

// Each message gets one answer, in order.
addEventListener("message", ({ data }: MessageEvent<Message>) => postMessage(answer(data)));
