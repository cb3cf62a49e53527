import "./requests.css";
import { t } from "@lingui/core/macro";
import { Hand } from "lucide-react";
import { type MouseEvent, useEffect, useRef, useState } from "react";
import { openRequests } from "../board/activity";
import { write } from "../sync/api";
import { followEvents } from "../sync/events";
import type { Request, Run } from "../sync/types";
import { Loading, Problem } from "../ui/messages";
import { spellOut, spellOutLines } from "../ui/spellOut";
import { useSubmit } from "../ui/useSubmit";

export function Requests({ run }: { run: Run }) {
  const requests = openRequests(run);
  const inputs = useInputs(run.id, requests);
  return requests.map((request) => (
    <OpenRequest key={request.id} run={run} request={request} input={inputs.get(request.id)} />
  ));
}

/** By request id. Only the transcript has them, so it is read as far as the newest request. */
function useInputs(run: string, requests: Request[]) {
  const [inputs, setInputs] = useState<ReadonlyMap<string, string>>(new Map());
  const lastSeq = useRef(0);
  const wanted = requests.findLast((request) => !inputs.has(request.id))?.id;
  useEffect(() => {
    if (!wanted) return;
    const done = new AbortController();
    void followEvents(run, lastSeq.current, done.signal, (events) => {
      lastSeq.current = events.at(-1)?.seq ?? lastSeq.current;
      const found = new Map(events.filter((e) => e.type === "permission").map((e) => [e.id, e.input]));
      if (found.has(wanted)) done.abort();
      setInputs((known) => new Map([...known, ...found]));
    });
    return () => done.abort();
  }, [run, wanted]);
  return inputs;
}

function OpenRequest({ run, request, input }: { run: Run; request: Request; input: string | undefined }) {
  const answer = (allow: boolean) => write("answer_request", { run: run.id, request: request.id, allow });
  const allowing = useSubmit(() => answer(true));
  const denying = useSubmit(() => answer(false));
  const busy = allowing.busy || denying.busy;
  // The second click of a double click could land on the next request.
  const allow = (click: MouseEvent) => click.detail < 2 && allowing.submit(click);
  return (
    <section className="request" aria-label={t`Permission request`}>
      <h2>
        <Hand /> {t`${{ agent: run.agent }} asks for permission`}
      </h2>
      <p>
        <strong>{spellOut(request.tool)}</strong> <code>{spellOut(request.summary)}</code>
      </p>
      {input === undefined ? <Loading what={t`the whole request`} /> : <pre>{spellOutLines(input)}</pre>}
      <footer>
        <button
          type="button"
          className="button primary"
          disabled={busy || input === undefined}
          onClick={allow}
        >
          {t`Allow`}
        </button>
        <button type="button" className="button" data-command="deny" disabled={busy} onClick={denying.submit}>
          {t`Deny`}
        </button>
        <small>{t`Your answer is for this one call.`}</small>
      </footer>
      <Problem text={allowing.problem ?? denying.problem} />
    </section>
  );
}
