import { t } from "@lingui/core/macro";
import { KeyRound, type LucideIcon, Plug, Plus } from "lucide-react";
import { type ReactNode, useState } from "react";
import { write } from "../sync/api";
import type { Member } from "../sync/types";
import { CODE, Field, FormDialog, Section } from "../ui/forms";
import { linesOf } from "../ui/useEdits";
import { pairsOf } from "./pairs";

// The hub never gives these values back, and this page keeps them nowhere but in an open form.

export function Variables({ agent }: { agent: Member }) {
  return (
    <WriteOnly
      title={t`Variables`}
      hint={t`Set in its environment. Values are stored encrypted, and never shown again.`}
      addition={t`Add a variable`}
      icon={KeyRound}
      names={agent.env_names}
      set={(name, text) =>
        write("update_agent", { name: agent.name, env: { [name]: text?.("value") ?? null } })
      }
    >
      <Field label={t`Value`}>
        <input {...CODE} name="value" type="password" autoComplete="new-password" />
      </Field>
    </WriteOnly>
  );
}

export function Servers({ agent }: { agent: Member }) {
  const [type, setType] = useState<"stdio" | "http" | "sse">("stdio");
  const serverOf = (text: Reader) =>
    type === "stdio"
      ? { command: text("command").trim(), args: linesOf(text("args")), env: pairsOf(text("env"), "=") }
      : { type, url: text("url").trim(), headers: pairsOf(text("headers"), ":") };
  return (
    <WriteOnly
      title={t`MCP servers`}
      hint={t`Further tools for it. Their settings may hold secrets, so only their names are shown.`}
      addition={t`Add a server`}
      icon={Plug}
      names={agent.server_names}
      set={(name, text) =>
        write("update_agent", { name: agent.name, servers: { [name]: text ? serverOf(text) : null } })
      }
    >
      <Field label={t`Connection`}>
        <select
          className="field"
          value={type}
          onChange={(event) => setType(event.target.value as typeof type)}
        >
          <option value="stdio">{t`A program`}</option>
          <option value="http">HTTP</option>
          <option value="sse">SSE</option>
        </select>
      </Field>
      {type === "stdio" ? (
        <>
          <Field key="command" label={t`Program`}>
            <input {...CODE} name="command" required placeholder="npx" />
          </Field>
          <Field key="args" label={t`Arguments`} hint={t`One a line.`}>
            <textarea {...CODE} name="args" />
          </Field>
          <Field key="env" label={t`Variables`} hint={t`One a line.`}>
            <textarea {...CODE} name="env" placeholder="NAME=value" />
          </Field>
        </>
      ) : (
        <>
          <Field key="url" label="URL">
            <input {...CODE} name="url" required placeholder="https://" />
          </Field>
          <Field key="headers" label={t`Headers`} hint={t`One a line.`}>
            <textarea {...CODE} name="headers" placeholder="Authorization: Bearer …" />
          </Field>
        </>
      )}
    </WriteOnly>
  );
}

type Reader = (field: string) => string;

type Props = {
  title: string;
  hint: string;
  addition: string;
  icon: LucideIcon;
  names: string[];
  /** With no form to read, it removes that entry. */
  set: (name: string, text?: Reader) => Promise<unknown>;
  /** The fields after the name. */
  children: ReactNode;
};

function WriteOnly({ title, hint, addition, icon: Icon, names, set, children }: Props) {
  const [open, setOpen] = useState<{ name: string; removing?: boolean }>();
  const close = () => setOpen(undefined);
  const name = open?.name ?? "";
  return (
    <Section
      title={title}
      hint={hint}
      action={
        <button type="button" className="button" onClick={() => setOpen({ name: "" })}>
          <Plus /> {addition}
        </button>
      }
    >
      {names.length > 0 && (
        <div className="panel">
          {names.map((name) => (
            <div key={name} className="row">
              <Icon />
              <code className="grow">{name}</code>
              <button
                type="button"
                className="button quiet"
                aria-label={t`Replace ${name}`}
                onClick={() => setOpen({ name })}
              >{t`Replace`}</button>
              <button
                type="button"
                className="button quiet"
                aria-label={t`Remove ${name}`}
                onClick={() => setOpen({ name, removing: true })}
              >{t`Remove`}</button>
            </div>
          ))}
        </div>
      )}
      {open?.removing && (
        <FormDialog title={t`Remove ${name}`} verb={t`Remove`} send={() => set(name)} onClose={close}>
          <p>{t`What it holds cannot be brought back.`}</p>
        </FormDialog>
      )}
      {open && !open.removing && (
        <FormDialog
          title={name ? t`Replace ${name}` : addition}
          verb={t`Save`}
          send={(text) => set(name || text("name").trim(), text)}
          onClose={close}
        >
          {!name && (
            <Field label={t`Name`}>
              <input {...CODE} name="name" required />
            </Field>
          )}
          {children}
        </FormDialog>
      )}
    </Section>
  );
}
