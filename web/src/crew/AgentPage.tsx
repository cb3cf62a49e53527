import { t } from "@lingui/core/macro";
import { Trans } from "@lingui/react/macro";
import { SearchX } from "lucide-react";
import type { ChangeEvent } from "react";
import { Link } from "wouter";
import { navigate } from "wouter/use-browser-location";
import { activeAgents } from "../board/crew";
import { write } from "../sync/api";
import { useReplica } from "../sync/store";
import type { Member } from "../sync/types";
import { CODE, Field, Removal, Section, SettingsForm } from "../ui/forms";
import { Empty } from "../ui/messages";
import { Page } from "../ui/Page";
import { linesOf, orNull, useEdits } from "../ui/useEdits";
import { Limits } from "../usage/Limits";
import { GrantFields, givenGrants, grantTexts } from "./Grants";
import { ProviderSelect, providerChoices } from "./ProviderSelect";
import { Servers, Variables } from "./Secrets";

export const MODES: Record<Member["mode"], { label: string; meaning: string }> = {
  auto: {
    label: t`Automatic`,
    meaning: t`Tools are approved inside the sandbox. Where there is none, it asks you.`,
  },
  ask: { label: t`Asks first`, meaning: t`It asks you before it changes anything.` },
  read_only: { label: t`Read-only`, meaning: t`It cannot change the checkout.` },
  unconfined: {
    label: t`Unconfined`,
    meaning: t`No sandbox and no questions: it acts with all your rights.`,
  },
};

export function AgentPage({ name }: { name: string }) {
  const agent = useReplica(activeAgents).find((agent) => agent.name.toLowerCase() === name.toLowerCase());
  return (
    <Page title={agent?.name ?? name} parent={{ title: t`Agents`, href: "/agents" }}>
      {agent ? (
        <>
          <Settings agent={agent} />
          <Variables agent={agent} />
          <Servers agent={agent} />
          <Section title={t`Budgets`} hint={t`For this agent alone. A day is the hub's.`}>
            <Limits agent={agent.name} />
          </Section>
          <Removal
            title={t`Remove ${name}`}
            consequence={t`Its runs stop, and its variables and MCP servers are deleted. Its comments and branches stay.`}
            remove={() => write("remove_agent", { name }).then(() => navigate("/agents"))}
          />
        </>
      ) : (
        <Empty icon={SearchX} title={t`There is no agent ${name}`}>
          <Link href="/agents" className="button">{t`See all agents`}</Link>
        </Empty>
      )}
    </Page>
  );
}

function Settings({ agent }: { agent: Member }) {
  const saved = {
    provider: agent.provider ?? "",
    model: agent.model ?? "",
    effort: agent.effort ?? "",
    payer: agent.payer ?? "",
    instructions: agent.instructions,
    command: agent.command ?? "",
    arguments: agent.arguments.join("\n"),
    mode: agent.mode as string,
    ...grantTexts(agent),
  };
  const edits = useEdits(`agent/${agent.id}`, saved);
  const { values, bind, given } = edits;
  const provider = useReplica(providerChoices).find(({ id }) => id === values.provider);
  const install = !provider?.installed && !values.command && provider?.install;
  const id = values.provider;

  /** One CLI's model, command or arguments would make another fail. */
  function changeProvider({ target: { value } }: ChangeEvent<HTMLSelectElement>) {
    const own = (text: string) => (value === saved.provider ? text : "");
    edits.set({
      provider: value,
      model: own(saved.model),
      effort: own(saved.effort),
      command: own(saved.command),
      arguments: own(saved.arguments),
    });
  }
  const save = () =>
    write("update_agent", {
      name: agent.name,
      provider: given("provider", String),
      model: given("model", orNull),
      effort: given("effort", orNull),
      payer: given("payer", (payer) => orNull(payer) as Member["payer"]),
      instructions: given("instructions", String),
      command: given("command", orNull),
      arguments: given("arguments", linesOf),
      mode: given("mode", (mode) => mode as Member["mode"]),
      ...givenGrants(edits),
    });

  return (
    <SettingsForm edits={edits} save={save}>
      <Section title={t`How it works`} hint={t`A change applies from its next run.`}>
        <div className="panel">
          <Field
            label={t`Provider`}
            hint={
              install ? (
                <Trans>
                  No runner has it. Install it with <code>{install}</code>
                </Trans>
              ) : (
                t`Changing it clears the model, level, command and arguments.`
              )
            }
          >
            <ProviderSelect value={values.provider} onChange={changeProvider} />
          </Field>
          <Field
            label={t`Model`}
            hint={
              <Trans>
                <code>qd providers {id}</code> lists the models.
              </Trans>
            }
          >
            <input {...CODE} {...bind("model")} placeholder={t`The CLI's default`} />
          </Field>
          <Field label={t`Reasoning level`} hint={t`As the CLI names it, such as high.`}>
            <input {...CODE} {...bind("effort")} placeholder={t`The CLI's default`} />
          </Field>
          <Field label={t`Payer`} hint={t`Where the CLI has both a subscription and a key.`}>
            <select className="field" {...bind("payer")}>
              <option value="">{t`The subscription, if there is one`}</option>
              <option value="subscription">{t`Only the subscription`}</option>
              <option value="api_key">{t`Only the API key`}</option>
            </select>
          </Field>
          <Field label={t`Instructions`} hint={t`It is told these with every issue.`}>
            <textarea className="field prose" {...bind("instructions")} />
          </Field>
          <Field label={t`Command`} hint={t`Starts the agent. It is run without a shell.`}>
            <input
              {...CODE}
              {...bind("command")}
              placeholder={provider?.needs_command ? "" : t`The provider's own`}
            />
          </Field>
          <Field label={t`Further arguments`} hint={t`One a line, after the provider's own.`}>
            <textarea {...CODE} {...bind("arguments")} />
          </Field>
        </div>
      </Section>
      <Section title={t`What it may do`}>
        <div className="panel">
          <Field label={t`Mode`} hint={MODES[values.mode as Member["mode"]].meaning}>
            <select className="field" {...bind("mode")}>
              {Object.entries(MODES).map(([mode, { label }]) => (
                <option key={mode} value={mode}>
                  {label}
                </option>
              ))}
            </select>
          </Field>
          <GrantFields edits={edits} />
        </div>
      </Section>
    </SettingsForm>
  );
}
