import "./usage.css";
import { plural, t } from "@lingui/core/macro";
import { ChartColumn } from "lucide-react";
import { lazy, Suspense, useState } from "react";
import { Link } from "wouter";
import { MemberName } from "../board/Member";
import { useReplica } from "../sync/store";
import type { Output } from "../sync/types";
import { issuesByKey } from "../sync/views";
import { formatDay } from "../ui/format";
import { Section } from "../ui/forms";
import { Modal, ModalHeader } from "../ui/Modal";
import { Empty, Loading, Problem } from "../ui/messages";
import { Page } from "../ui/Page";
import { useRead } from "../ui/useRead";
import { useStored } from "../ui/useStored";
import { Limits } from "./Limits";
import { ALL_MEASURES, hasActivity, MEASURES, type Measure, type Share } from "./measures";
import { Shares } from "./Shares";

const Chart = lazy(() => import("./Chart"));

const PERIODS = [7, 30, 90, 365];
const OF_MODELS: Measure[] = [MEASURES.billed, MEASURES.subscribed, MEASURES.tokens];

export default function UsagePage() {
  const [days, setDays] = useStored("usage-days", 30);
  const { answer, problem } = useRead("get_usage", { days });
  return (
    <Page
      title={t`Usage`}
      actions={
        <select
          className="chip at-end"
          aria-label={t`Period`}
          value={days}
          onChange={(event) => setDays(Number(event.target.value))}
        >
          {PERIODS.map((days) => (
            <option key={days} value={days}>
              {plural(days, { other: "Last # days" })}
            </option>
          ))}
        </select>
      }
    >
      <Problem text={problem} />
      {!answer && !problem && <Loading />}
      {answer && hasActivity(answer.total) && <Report report={answer} />}
      {answer && !hasActivity(answer.total) && (
        <Empty icon={ChartColumn} title={t`No usage in this period`}>
          <p>{t`Assign an issue to an agent. Its tokens, cost and time appear here as it works.`}</p>
        </Empty>
      )}
      {answer && (
        <Section
          title={t`Budgets`}
          hint={t`For all agents together. When one is used up, runs wait for the hub's midnight, or until you raise it.`}
        >
          <Limits />
        </Section>
      )}
    </Page>
  );
}

function Report({ report }: { report: Output<"get_usage"> }) {
  const { total, days, agents, models, issues, budgets } = report;
  const [picked, pick] = useState<Measure>();
  const [editing, edit] = useState<{ agent?: string; issue?: string }>();
  const chosen: Measure =
    picked ?? (total.billed.cost_ticks ? MEASURES.billed : total.tokens ? MEASURES.tokens : MEASURES.runs);
  const budget = budgets.find(({ name }) => name === chosen.budget)?.value ?? null;
  const ranked = (shares: Share[]) =>
    shares.toSorted((a, b) => (chosen.amount(b) ?? 0) - (chosen.amount(a) ?? 0));
  return (
    <>
      <div className="section">
        <div className="panel">
          <div className="totals">
            {ALL_MEASURES.map((measure) => (
              <button
                key={measure.title}
                type="button"
                aria-pressed={measure === chosen}
                onClick={() => pick(measure)}
              >
                <small>{measure.title}</small> <strong>{measure.text(total)}</strong>{" "}
                <small>{measure.caveat?.(total)}</small>
              </button>
            ))}
          </div>
          <Suspense fallback={<div className="chart" />}>
            <Chart days={days} measure={chosen} budget={budget} />
          </Suspense>
          <details className="disclosure">
            <summary>{t`Show as a table`}</summary>
            <Shares
              chosen={chosen}
              label={t`By day`}
              heading={t`Day`}
              shares={days.filter(hasActivity).reverse()}
              name={formatDay}
            />
          </details>
        </div>
        <small>{t`“About” marks an estimate from a price list. “Not billed” is what a subscription's work would have cost by use. Cached tokens count a tenth.`}</small>
      </div>
      <Section title={t`By agent`} hint={t`An agent's budget is for today.`}>
        <div className="panel">
          <Shares
            chosen={chosen}
            label={t`By agent`}
            heading={t`Agent`}
            shares={ranked(agents)}
            name={(name) => (
              <Link href={`/agents/${name}`}>
                <MemberName name={name} />
              </Link>
            )}
            editBudget={(agent) => edit({ agent })}
          />
        </div>
      </Section>
      {models.length > 0 && (
        <Section title={t`By model`}>
          <div className="panel">
            <Shares
              chosen={chosen}
              label={t`By model`}
              heading={t`Model`}
              shares={ranked(models)}
              measures={OF_MODELS}
              name={(name) => name || t`Not named by the CLI`}
            />
          </div>
        </Section>
      )}
      <Section
        title={t`By issue`}
        hint={t`Up to 50 that used most. An issue's budget covers its whole life.`}
      >
        <div className="panel">
          <Shares
            chosen={chosen}
            label={t`By issue`}
            heading={t`Issue`}
            shares={ranked(issues)}
            name={(key) => <IssueLink issueKey={key} />}
            editBudget={(issue) => edit({ issue })}
          />
        </div>
      </Section>
      {editing && (
        <Modal open onClose={() => edit(undefined)} className="limits-dialog">
          <ModalHeader title={t`Limits of ${{ name: editing.agent ?? editing.issue ?? "" }}`} />
          <Limits {...editing} />
        </Modal>
      )}
    </>
  );
}

function IssueLink({ issueKey }: { issueKey: string }) {
  const title = useReplica((replica) => issuesByKey(replica).get(issueKey)?.title);
  return (
    <Link href={`/issues/${issueKey}`} title={title}>
      <span className="key">{issueKey}</span> {title}
    </Link>
  );
}
