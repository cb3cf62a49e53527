import "./forms.css";
import { t } from "@lingui/core/macro";
import { type ComponentProps, cloneElement, type ReactElement, type ReactNode, useId, useState } from "react";
import { submitOnModifiedEnter } from "./keys";
import { Modal, ModalHeader } from "./Modal";
import { Problem } from "./messages";
import { toast } from "./Toasts";
import { useSubmit } from "./useSubmit";

type SectionProps = { title: string; hint?: ReactNode; action?: ReactNode; children: ReactNode };

export function Section({ title, hint, action, children }: SectionProps) {
  return (
    <section className="section" aria-label={title}>
      <header>
        <div>
          <h2>{title}</h2>
          {hint && <p className="muted">{hint}</p>}
        </div>
        {action}
      </header>
      {children}
    </section>
  );
}

type FieldProps = { label: string; hint?: ReactNode; children: ReactElement<ComponentProps<"input">> };

/** Labels the control that it is given. */
export function Field({ label, hint, children }: FieldProps) {
  const id = useId();
  return (
    <div className="setting">
      <div>
        <label htmlFor={id}>{label}</label>
        {hint && <small id={`${id}-hint`}>{hint}</small>}
      </div>
      {cloneElement(children, { id, "aria-describedby": hint ? `${id}-hint` : undefined })}
    </div>
  );
}

/** For a field whose text is for a program. */
export const CODE = {
  className: "field code",
  spellCheck: false,
  autoCapitalize: "off",
  autoComplete: "off",
} as const;

type SettingsProps = {
  edits: { edited: boolean; discard: () => void };
  save: () => Promise<unknown>;
  children: ReactNode;
};

export function SettingsForm({ edits, save, children }: SettingsProps) {
  const { submit, busy, problem } = useSubmit(async () => {
    await save();
    edits.discard();
    toast(t`Saved.`);
  });
  return (
    <form className="settings" onSubmit={submit} onKeyDown={submitOnModifiedEnter}>
      <fieldset inert={busy}>{children}</fieldset>
      {edits.edited && (
        <footer className="save-bar">
          {problem ? <Problem text={problem} /> : <p>{t`You have unsaved changes.`}</p>}
          <button type="button" className="button at-end" onClick={edits.discard}>{t`Discard`}</button>
          <button type="submit" className="button primary" disabled={busy}>{t`Save`}</button>
        </footer>
      )}
    </form>
  );
}

type DialogProps = {
  title: string;
  verb: string;
  send: (text: (name: string) => string) => Promise<unknown>;
  onClose: () => void;
  children: ReactNode;
};

/** A short form. `send` reads its fields by their names. It stays open if that fails. */
export function FormDialog({ title, verb, send, onClose, children }: DialogProps) {
  const [form, setForm] = useState<HTMLFormElement | null>(null);
  const { submit, busy, problem } = useSubmit(async () => {
    const fields = new FormData(form ?? undefined);
    await send((name) => String(fields.get(name) ?? ""));
    onClose();
  });
  return (
    <Modal
      open
      onClose={onClose}
      className="form-dialog"
      initialFocus={() => form?.querySelector("input") ?? true}
    >
      <ModalHeader title={title} />
      <form ref={setForm} onSubmit={submit} onKeyDown={submitOnModifiedEnter}>
        {children}
        <Problem text={problem} />
        <footer>
          <button type="button" className="button at-end" onClick={onClose}>{t`Cancel`}</button>
          <button type="submit" className="button primary" disabled={busy}>
            {verb}
          </button>
        </footer>
      </form>
    </Modal>
  );
}

type RemovalProps = { title: string; consequence: string; remove: () => Promise<unknown> };

export function Removal({ title, consequence, remove }: RemovalProps) {
  const [asking, setAsking] = useState(false);
  return (
    <div className="panel">
      <div className="row">
        <p className="muted">{consequence}</p>
        <button type="button" className="button problem at-end" onClick={() => setAsking(true)}>
          {title}
        </button>
      </div>
      {asking && (
        <FormDialog title={title} verb={t`Remove`} send={remove} onClose={() => setAsking(false)}>
          <p>{consequence}</p>
        </FormDialog>
      )}
    </div>
  );
}
