import { expect, test } from "vitest";
import { renderMarkdown } from "./renderMarkdown";

function tagsOf(source: string) {
  return [...renderMarkdown(source).matchAll(/<(\w+)/g)].map(([, tag]) => tag);
}

test.each([
  "<script>alert(1)</script>",
  "<img src=x onerror=alert(1)>",
  "[a](javascript:alert(1))",
  "[a](JaVa&#83;cript:alert(1))",
  "[a](data:text/html,x)",
  "![a](data:image/png;base64,AAAA)",
  "[a](//example.com)",
  "[a](/api/sign_out)",
  `![a](/api/files/${"0".repeat(64)}/../../sign_out)`,
  "setup.py and me@example.com",
])("%s stays text", (source) => {
  expect(tagsOf(source)).toEqual(["p"]);
});

test("an image becomes a link, with its words escaped", () => {
  expect(renderMarkdown('![<b>"](https://example.com/a.png)')).toBe(
    '<p><a href="https://example.com/a.png" target="_blank" rel="noopener noreferrer">Image: &lt;b&gt;&quot;</a></p>\n',
  );
});

test("ordinary Markdown is rendered", () => {
  expect(tagsOf("- **a** `b` https://example.com")).toEqual(["ul", "li", "strong", "code", "a"]);
});

test("a table's alignment needs no style attribute", () => {
  expect(renderMarkdown("| a |\n|--:|\n| 1 |")).toContain('<td align="right">1</td>');
});
