import { t } from "@lingui/core/macro";
import { Pencil } from "lucide-react";
import type { ReactNode } from "react";
import { write } from "../sync/api";
import { OtherVersions } from "../sync/OtherVersions";
import type { Issue } from "../sync/types";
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
  issue: Issue;
  oneLine?: boolean;
  children: ReactNode;
};

/** `seen` is the text as it was when editing began, by which the hub tells whether edits crossed. */
type Draft = { text: string; seen: string };

function focusAtEnd(field: HTMLTextAreaElement | null) {
  field?.focus();
  field?.setSelectionRange(field.value.length, field.value.length);
}

/** Shows its children until the user edits the text behind them. An unsaved edit is kept. */
export function Editable({ field, issue, oneLine, children }: Props) {
  const { name, label } = WORDS[field];
  const current = issue[field];
  const [draft, setDraft] = useStored<Draft | null>(`${issue.id}/${field}`, null);
  const save = (text: string | undefined, seen: string, settled: string[] = []) =>
    write("update_issue", { key: issue.key, [field]: text, seen: { [field]: seen }, settled });
  const { submit, busy, problem } = useSubmit(async () => {
    if (draft && draft.text !== draft.seen) await save(draft.text, draft.seen);
    setDraft(null);
  });

  if (draft === null) {
    return (
      <>
        <div className="editable">
          {children}
          <button
            type="button"
            className="icon-button"
            aria-label={label}
            title={label}
            data-command={`edit-${field}`}
            onClick={() => setDraft({ text: current, seen: current })}
          >
            <Pencil />
          </button>
        </div>
        <OtherVersions record={issue} field={field} settle={(id, text) => save(text, current, [id])} />
      </>
    );
  }
  return (
    <form className="editor" onSubmit={submit} onKeyDown={submitOnModifiedEnter}>
      <textarea
        ref={focusAtEnd}
        className={oneLine ? "field title" : "field"}
        aria-label={name}
        readOnly={busy}
        value={draft.text}
        onChange={(event) => setDraft({ ...draft, text: event.target.value })}
        onKeyDown={(event) => {
          if (oneLine && isKey(event, "Enter") && !event.metaKey && !event.ctrlKey) submit(event);
          if (isKey(event, "Escape") && draft.text === draft.seen) setDraft(null);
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
