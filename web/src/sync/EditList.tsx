import { t } from "@lingui/core/macro";
import { useState } from "react";
import { CopyButton } from "../ui/Copy";
import { Sentence } from "../ui/messages";
import { Time } from "../ui/Time";
import type { Edit } from "./database";
import { localOf } from "./edits";
import { sync, useReplica } from "./store";

/** A waiting edit has no actions: it may have reached the hub already. */
type Actions = "retry" | "discard";

export function EditList({ summary, edits, actions }: { summary: string; edits: Edit[]; actions?: Actions }) {
  const [open, setOpen] = useState(false);
  if (!edits.length) return null;
  return (
    <details className="edit-list" open={open} onToggle={(event) => setOpen(event.currentTarget.open)}>
      <summary>{summary}</summary>
      {open && (
        // biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls, which a keyboard must be able to do
        <ul tabIndex={0} aria-label={summary}>
          {edits.map((edit) => (
            <Row key={edit.id} edit={edit} actions={actions} />
          ))}
        </ul>
      )}
    </details>
  );
}

function Row({ edit, actions }: { edit: Edit; actions?: Actions }) {
  const described = localOf(edit.name)?.describe(edit.input, useReplica());
  const text = described ? described.texts?.filter(Boolean).join("\n\n") : JSON.stringify(edit.input);
  return (
    <li>
      <header>
        <strong>{described?.title ?? edit.name}</strong>
        <Time at={edit.at} />
        <span className="at-end" />
        {text && <CopyButton text={text} />}
        {actions === "retry" && (
          <button type="button" className="button" onClick={() => sync.retry(edit)}>{t`Send again`}</button>
        )}
        {actions && (
          <button type="button" className="button" onClick={() => sync.discard(edit)}>{t`Discard`}</button>
        )}
      </header>
      {edit.refusal && (
        <p className="problem">
          <Sentence text={edit.refusal} />
        </p>
      )}
      {text && <p className="kept-text">{text}</p>}
    </li>
  );
}
