/** Control and direction characters are spelt out, as they could make one name or line look like another. */
export function spellOut(text: string): string {
  return text.replace(
    /(?!\t)[\p{Cc}\p{Bidi_Control}]/gu,
    (character) => `<U+${character.charCodeAt(0).toString(16).toUpperCase().padStart(4, "0")}>`,
  );
}

export function spellOutLines(text: string): string {
  return text.split("\n").map(spellOut).join("\n");
}
