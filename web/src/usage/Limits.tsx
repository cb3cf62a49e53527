import "./usage.css";
import { t } from "@lingui/core/macro";
import { Undo2 } from "lucide-react";
import { useState } from "react";
import { write } from "../sync/api";
import type { LimitInForce } from "../sync/types";
import { formatLimit } from "../ui/format";
import { CODE } from "../ui/forms";
import { Loading, Problem } from "../ui/messages";
import { useRead } from "../ui/useRead";
import { useSubmit } from "../ui/useSubmit";
import { limitMeaning } from "./limitMeaning";
import { Meter } from "./Meter";

type Subject = { agent?: string; issue?: string };

/** The limits that can be set for an agent, for an issue, or with neither for the workspace. Its own budgets lead. */
export function Limits(subject: Subject) {
  const { answer, problem } = useRead("list_limits", subject);
  if (!answer) return problem ? <Problem text={problem} /> : <Loading />;
  const own = subject.agent ? "agent" : subject.issue ? "issue" : "workspace";
  const scopeOf = ({ name }: LimitInForce) => name.split(".")[0] ?? "";
  const others = answer.filter((limit) =>
    own === "workspace" ? scopeOf(limit) !== own : !["agent", "issue", "workspace"].includes(scopeOf(limit)),
  );
  const row = (limit: LimitInForce) => <LimitRow key={limit.name} limit={limit} subject={subject} />;
  return (
    <div className="panel">
      {answer.filter((limit) => scopeOf(limit) === own).map(row)}
      <details className="disclosure">
        <summary>{t`Other limits`}</summary>
        {others.map(row)}
      </details>
      <p>
        <small>{t`Write a limit as 50, 2M, $20, 30m or 2h. The word none lifts it.`}</small>
      </p>
    </div>
  );
}

function LimitRow({ limit, subject }: { limit: LimitInForce; subject: Subject }) {
  const { name, unit, value, set_for } = limit;
  const inForce = value === null ? "none" : formatLimit(unit, value);
  // What is typed stays until the hub's answer shows another value, so the old one never flashes back.
  const [draft, setDraft] = useState<{ text: string; over: string; sent?: boolean }>();
  const text = draft && (!draft.sent || draft.over === inForce) ? draft.text : inForce;
  if (draft?.sent && draft.over !== inForce) setDraft(undefined);
  const saving = useSubmit(async () => {
    await write("set_limit", { ...subject, name, value: text });
    setDraft({ text, over: inForce, sent: true });
  });
  const resetting = useSubmit(() =>
    write("reset_limit", { ...subject, name }).then(() => setDraft(undefined)),
  );
  const meaning = limitMeaning(limit);
  return (
    <form className="row wrapping limit" aria-label={meaning} onSubmit={saving.submit}>
      <span className="grow">{meaning}</span>
      {limit.used !== null && <Meter limit={limit} />}
      <input
        {...CODE}
        aria-label={meaning}
        value={text}
        onChange={(event) => setDraft({ text: event.target.value, over: inForce })}
      />
      <span className="limit-action">
        {text !== inForce && !draft?.sent ? (
          <button type="submit" className="button primary" disabled={saving.busy}>{t`Set`}</button>
        ) : (
          set_for === (subject.agent ?? subject.issue ?? "workspace") && (
            <button
              type="button"
              className="icon-button"
              aria-label={t`Take this limit back`}
              title={t`Take this limit back`}
              onClick={resetting.submit}
            >
              <Undo2 />
            </button>
          )
        )}
      </span>
      <Problem text={saving.problem ?? resetting.problem} />
    </form>
  );
}
