import { t } from "@lingui/core/macro";
import { Pencil } from "lucide-react";
import type { ReactNode } from "react";
import { isKey, submitOnModifiedEnter } from "../ui/keys";
import { Problem } from "../ui/messages";
import { useStored } from "../ui/useStored";
import { useSubmit } from "../ui/useSubmit";

const WORDS = {
  title: { name: t`Title`, label: t`Edit title` },
  body: { name: t`Description`, label: t`Edit description` },
};

type Props = {
  field: keyof typeof WORDS;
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
export function Editable({ field, issue, text, oneLine, save, children }: Props) {
  const { name, label } = WORDS[field];
  const [draft, setDraft] = useStored<string | null>(`${issue}/${field}`, null);
  const { submit, busy, problem } = useSubmit(async () => {
    await save(draft ?? text);
    setDraft(null);
  });

  if (draft === null) {
    return (
      <div className="editable">
        {children}
        <button
          type="button"
          className="icon-button"
          aria-label={label}
          title={label}
          data-command={`edit-${field}`}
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
          {t`Discard`}
        </button>
        <button type="submit" className="button primary" disabled={busy}>
          {t`Save`}
        </button>
      </footer>
    </form>
  );
}
