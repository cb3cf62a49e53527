import { plural, t } from "@lingui/core/macro";
import { Bot, ChevronRight, Plus } from "lucide-react";
import { useState } from "react";
import { Link, useParams } from "wouter";
import { navigate } from "wouter/use-browser-location";
import { openRuns } from "../board/activity";
import { activeAgents, type CrewMember } from "../board/crew";
import { Avatar } from "../board/Member";
import { Readiness } from "../board/Readiness";
import { signInAdvice, useCheckup } from "../board/useCheckup";
import { write } from "../sync/api";
import { useReplica } from "../sync/store";
import { onlineRunners } from "../sync/views";
import { CODE, Field, FormDialog } from "../ui/forms";
import { Empty } from "../ui/messages";
import { Page } from "../ui/Page";
import { orNull } from "../ui/useEdits";
import { useNewParameter } from "../ui/useNewParameter";
import { AgentPage, MODES } from "./AgentPage";
import { ProviderSelect, providerChoices } from "./ProviderSelect";

export default function AgentsPage() {
  const { name } = useParams<{ name?: string }>();
  return name ? <AgentPage key={name} name={name} /> : <AgentList />;
}

function AgentList() {
  const agents = useReplica(activeAgents);
  const [adding, setAdding] = useNewParameter();
  useCheckup();
  return (
    <Page
      title={t`Agents`}
      banners={<Readiness />}
      actions={
        <button type="button" className="button at-end" onClick={() => setAdding(true)}>
          <Plus /> {t`New agent`}
        </button>
      }
    >
      {agents.length ? (
        <div className="panel">
          {agents.map((agent) => (
            <AgentRow key={agent.id} agent={agent} />
          ))}
        </div>
      ) : (
        <Empty icon={Bot} title={t`No agents yet`}>
          <p>{t`An agent is a coding CLI with a name and settings of its own. Each CLI that you install gets one.`}</p>
        </Empty>
      )}
      {adding && <NewAgent onClose={() => setAdding(false)} />}
    </Page>
  );
}

function AgentRow({ agent }: { agent: CrewMember }) {
  const { name, description, mode, missing } = agent;
  const signedOut = Boolean(signInAdvice(agent, useReplica(onlineRunners)));
  const runs = useReplica(openRuns).filter((run) => run.agent === name);
  const working = runs.filter((run) => run.state === "running").length;
  const waiting = runs.length - working;
  const doing = [
    working && plural(working, { one: "Working on # issue", other: "Working on # issues" }),
    waiting && t`${waiting} waiting`,
  ].filter(Boolean);
  return (
    <Link href={`/agents/${name}`} className="row">
      <Avatar name={name} />
      <span className="grow">
        <strong className="clipped">{name}</strong>
        <small className="clipped" data-tone={missing || signedOut ? "warning" : undefined}>
          {signedOut ? `${description} · ${t`Not signed in`}` : description}
        </small>
      </span>
      {mode !== "auto" && (
        <span className="state wide-only" data-tone={mode === "unconfined" ? "warning" : undefined}>
          {MODES[mode].label}
        </span>
      )}
      <span className="state" data-tone={working ? "busy" : undefined}>
        {doing.join(" · ") || t`Idle`}
      </span>
      <ChevronRight />
    </Link>
  );
}

function NewAgent({ onClose }: { onClose: () => void }) {
  const providers = useReplica(providerChoices);
  const [chosen, choose] = useState<string>();
  const provider =
    providers.find(({ id, installed }) => (chosen ? id === chosen : installed)) ?? providers[0];

  async function add(text: (name: string) => string) {
    const { name } = await write("add_agent", {
      name: text("name").trim(),
      provider: text("provider"),
      model: orNull(text("model")),
      command: orNull(text("command")),
    });
    navigate(`/agents/${name}`, { replace: true });
  }
  return (
    <FormDialog title={t`New agent`} verb={t`Create agent`} send={add} onClose={onClose}>
      <Field label={t`Name`} hint={t`You mention it as @name. It cannot be changed.`}>
        <input {...CODE} className="field" name="name" required />
      </Field>
      <Field label={t`Provider`} hint={!provider && t`A runner lists the providers, so start one first.`}>
        <ProviderSelect
          name="provider"
          required
          value={provider?.id ?? ""}
          onChange={(event) => choose(event.target.value)}
        />
      </Field>
      {provider?.needs_command && (
        <Field label={t`Command`} hint={t`Starts the agent. It is run without a shell.`}>
          <input {...CODE} name="command" required />
        </Field>
      )}
      <Field label={t`Model`}>
        <input {...CODE} name="model" placeholder={t`The CLI's default`} />
      </Field>
    </FormDialog>
  );
}
