import { Pencil } from "lucide-react";
import type { ReactNode } from "react";
import { isKey, submitOnModifiedEnter } from "../ui/keys";
import { Problem } from "../ui/messages";
import { useStored } from "../ui/useStored";
import { useSubmit } from "../ui/useSubmit";

type Props = {
  name: string;
  issue: string;
  text: string;
  oneLine?: boolean;
  save: (text: string) => Promise<unknown>;
  children: ReactNode;
};

function focusAtEnd(field: HTMLTextAreaElement | null) {
  field?.focus();
  field?.setSelectionRange(field.value.length, field.value.length);
}

/** Shows its children until the user edits the text behind them. An unsaved edit is kept. */
export function Editable({ name, issue, text, oneLine, save, children }: Props) {
  const [draft, setDraft] = useStored<string | null>(`${issue}/${name}`, null);
  const { submit, busy, problem } = useSubmit(async () => {
    await save(draft ?? text);
    setDraft(null);
  });

  if (draft === null) {
    const label = `Edit ${name.toLowerCase()}`;
    return (
      <div className="editable">
        {children}
        <button
          type="button"
          className="icon-button"
          aria-label={label}
          title={label}
          onClick={() => setDraft(text)}
        >
          <Pencil />
        </button>
      </div>
    );
  }
  return (
    <form className="editor" onSubmit={submit} onKeyDown={submitOnModifiedEnter}>
      <textarea
        ref={focusAtEnd}
        className={oneLine ? "field title" : "field"}
        aria-label={name}
        readOnly={busy}
        value={draft}
        onChange={(event) => setDraft(event.target.value)}
        onKeyDown={(event) => {
          if (oneLine && isKey(event, "Enter") && !event.metaKey && !event.ctrlKey) submit(event);
          if (isKey(event, "Escape") && draft === text) setDraft(null);
        }}
      />
      <Problem text={problem} />
      <footer>
        <button type="button" className="button at-end" onClick={() => setDraft(null)}>
          Discard
        </button>
        <button type="submit" className="button primary" disabled={busy}>
          Save
        </button>
      </footer>
    </form>
  );
}
