import "./devices.css";
import { t } from "@lingui/core/macro";
import { UserPlus } from "lucide-react";
import { useState } from "react";
import { post } from "../sync/http";
import { Empty, Problem } from "../ui/messages";
import { useSubmit } from "../ui/useSubmit";

export default function Join({ code }: { code: string }) {
  const [name, setName] = useState("");
  const { submit, busy, problem } = useSubmit(async () => {
    await post("join", { code, name });
    history.replaceState(null, "", "/");
    location.reload();
  });
  return (
    <main className="fill">
      <title>{`${t`Join`} · Quarterdeck`}</title>
      <Empty icon={UserPlus} title={t`You are invited to Quarterdeck`}>
        <p>{t`As a member you can direct agents and run any code on the owner's machine.`}</p>
        <form className="join" onSubmit={submit}>
          <label>
            {t`Your name`}
            <input
              className="field"
              required
              maxLength={40}
              autoCapitalize="off"
              autoComplete="nickname"
              spellCheck={false}
              value={name}
              onChange={(event) => setName(event.target.value)}
            />
          </label>
          <small>{t`One word, by which others mention you. It cannot be changed later.`}</small>
          <Problem text={problem} />
          <button type="submit" className="button primary" disabled={busy}>{t`Join`}</button>
        </form>
      </Empty>
    </main>
  );
}
