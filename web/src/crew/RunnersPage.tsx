import { plural, t } from "@lingui/core/macro";
import {
  CircleCheck,
  CircleHelp,
  RotateCw,
  ServerOff,
  ShieldCheck,
  ShieldOff,
  TriangleAlert,
} from "lucide-react";
import { Link } from "wouter";
import { openRuns, runActivities } from "../board/activity";
import { MemberName } from "../board/Member";
import { ActivityText } from "../board/marks";
import { examineRunners, useCheckup } from "../board/useCheckup";
import { useReplica } from "../sync/store";
import type { Run, Runner } from "../sync/types";
import { issuesByKey } from "../sync/views";
import { Command } from "../ui/Copy";
import { formatMoment } from "../ui/format";
import { Section } from "../ui/forms";
import { Empty, Sentence, Spinner } from "../ui/messages";
import { Page } from "../ui/Page";
import { toastProblem } from "../ui/Toasts";

const RUNS_LISTED = 50;
const STATE_ORDER: Run["state"][] = ["running", "queued", "waiting"];
const PAYERS = { subscription: t`The subscription pays`, api_key: t`The API key pays` };

type Provider = Runner["providers"][number];
type SignIn = NonNullable<Runner["checkup"]>["sign_ins"][number];

export default function RunnersPage() {
  const runners = [...useReplica((replica) => replica.runners).values()];
  const examining = runners.some((runner) => runner.examining);
  useCheckup();
  return (
    <Page
      title={t`Runners`}
      actions={
        <button
          type="button"
          className="button at-end"
          disabled={examining || !runners.some((runner) => runner.online)}
          onClick={() => examineRunners().catch(toastProblem)}
        >
          {examining ? <Spinner /> : <RotateCw />} {t`Check again`}
        </button>
      }
    >
      {runners.map((runner) => (
        <Machine key={runner.id} runner={runner} />
      ))}
      {!runners.length && (
        <Empty icon={ServerOff} title={t`No runner has connected`}>
          <p>{t`A runner starts agents on a machine that has your repositories and CLIs.`}</p>
          <Command text="qd runner" />
        </Empty>
      )}
      <Queue />
    </Page>
  );
}

function Machine({ runner }: { runner: Runner }) {
  const { name, online, slots, sandbox, providers, checkup } = runner;
  const busy = useReplica(openRuns).filter(
    (run) => run.runner === name && run.state === "running" && run.cause !== "opened",
  ).length;
  const installed = providers.filter((provider) => provider.installed);
  const others = providers.filter((provider) => !provider.installed && !provider.needs_command);
  const when = checkup && formatMoment(checkup.at);
  return (
    <Section
      title={name}
      hint={[online && t`${busy} of ${slots} slots in use`, when && t`Checked ${when}`]
        .filter(Boolean)
        .join(" · ")}
      action={
        <span className="state" data-tone={online ? "good" : "warning"}>
          {online ? t`Online` : t`Not connected`}
        </span>
      }
    >
      <div className="panel">
        {!online && (
          <div className="row wrapping">
            <p className="muted">{t`This is what it last reported. Start it on its machine:`}</p>
            <Command text="qd runner" />
          </div>
        )}
        <div className="row">
          {sandbox ? <ShieldCheck /> : <ShieldOff />}
          <div className="grow">
            <strong>{sandbox ? t`Agents are confined by ${sandbox}` : t`No sandbox`}</strong>
            {!sandbox && (
              <small data-tone="warning">{t`Agents ask first, and what you allow runs with all your rights.`}</small>
            )}
            {checkup?.sandbox_gaps.map((gap) => (
              <small key={gap} data-tone="warning">
                {gap}
              </small>
            ))}
          </div>
        </div>
        {installed.map((provider) => (
          <Installed
            key={provider.id}
            provider={provider}
            signIn={checkup?.sign_ins.find((found) => found.provider === provider.id)}
          />
        ))}
        {!installed.length && <p className="muted">{t`No agent CLI is installed.`}</p>}
        {others.length > 0 && (
          <details className="disclosure">
            <summary>
              {plural(others.length, {
                one: "# other CLI can be installed",
                other: "# other CLIs can be installed",
              })}
            </summary>
            {others.map(({ id, name, install }) => (
              <div key={id} className="row wrapping">
                <span className="grow">{name}</span>
                <Command text={install ?? `qd providers ${id}`} />
              </div>
            ))}
          </details>
        )}
      </div>
    </Section>
  );
}

function Installed({ provider, signIn }: { provider: Provider; signIn: SignIn | undefined }) {
  const signedOut = signIn?.signed_in === false;
  return (
    <div className="row">
      {signIn?.signed_in ? <CircleCheck /> : signedOut ? <TriangleAlert /> : <CircleHelp />}
      <div className="grow">
        <strong>{provider.name}</strong>
        <small>
          {signedOut ? (
            <>
              {t`To sign in:`} <Sentence text={signIn.advice} />
            </>
          ) : (
            signIn?.payer && PAYERS[signIn.payer]
          )}
        </small>
      </div>
      <span className="state" data-tone={signIn?.signed_in ? "good" : signedOut ? "warning" : undefined}>
        {!signIn
          ? t`Not checked`
          : signIn.signed_in
            ? t`Signed in`
            : signedOut
              ? t`Not signed in`
              : t`Only a run shows its sign-in`}
      </span>
    </div>
  );
}

function Queue() {
  const activities = useReplica(runActivities);
  const issues = useReplica(issuesByKey);
  const rank = (run: Run) => STATE_ORDER.indexOf(run.state);
  const runs = useReplica(openRuns).toSorted((a, b) => rank(a) - rank(b) || (a.turn_at < b.turn_at ? -1 : 1));
  const others = runs.length - RUNS_LISTED;
  return (
    <Section title={t`Queue`}>
      <div className="panel">
        {!runs.length && (
          <p className="muted">{t`Nothing is running or waiting. Assign an issue to an agent to start it.`}</p>
        )}
        {runs.slice(0, RUNS_LISTED).map((run) => {
          const activity = activities.get(run.id);
          return (
            <Link key={run.id} href={`/issues/${run.issue}`} className="row">
              <div className="grow">
                <span className="clipped">
                  <span className="key">{run.issue}</span> {issues.get(run.issue)?.title}
                </span>
                {activity && <ActivityText {...activity} />}
              </div>
              <span className="wide-only">
                <MemberName name={run.agent} />
              </span>
            </Link>
          );
        })}
        {others > 0 && <p className="muted">{t`and ${others} more`}</p>}
      </div>
    </Section>
  );
}
