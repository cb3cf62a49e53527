import { t } from "@lingui/core/macro";
import MarkdownIt from "markdown-it";

// With `html` off, tags in the source stay text.
const parser = new MarkdownIt({ html: false, linkify: true, breaks: true });
const { escapeHtml } = parser.utils;
const LINK_ATTRIBUTES = 'target="_blank" rel="noopener noreferrer"';
const ATTACHMENT = /^\/api\/files\/[0-9a-f]{64}$/;

parser.validateLink = (address) =>
  ATTACHMENT.test(address) || /^(https?:\/\/|mailto:|\/issues\/)/i.test(address);
// Otherwise a file name such as setup.py would become a link.
parser.linkify.set({ fuzzyLink: false, fuzzyEmail: false });

function openLink(address: unknown): string {
  return `<a href="${escapeHtml(String(address))}" ${LINK_ATTRIBUTES}>`;
}

parser.renderer.rules.link_open = (tokens, index) => openLink(tokens[index]?.attrGet("href"));

// Fetching an image from elsewhere would tell its host who reads the issue, so it becomes a link.
parser.renderer.rules.image = (tokens, index) => {
  const name = tokens[index]?.content || t`untitled`;
  const address = String(tokens[index]?.attrGet("src"));
  const shown = ATTACHMENT.test(address)
    ? `<img src="${address}" alt="${escapeHtml(name)}" loading="lazy">`
    : escapeHtml(t`Image: ${name}`);
  return `${openLink(address)}${shown}</a>`;
};

// A column's alignment comes as a style attribute, which the content security policy refuses.
parser.core.ruler.push("align", ({ tokens }) => {
  for (const token of tokens) {
    const side = /^text-align:(\w+)$/.exec(String(token.attrGet("style")))?.[1];
    if (side) token.attrs = [["align", side]];
  }
});

export function renderMarkdown(source: string): string {
  return parser.render(source);
}
