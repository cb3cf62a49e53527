import { t } from "@lingui/core/macro";
import {
  Ban,
  Brain,
  Check,
  ChevronRight,
  CircleCheck,
  CirclePause,
  CircleStop,
  CircleX,
  Clock,
  Contrast,
  Hand,
  Info,
  type LucideIcon,
  MessageCircleQuestion,
  MessageSquare,
  ScrollText,
  ShieldCheck,
  ShieldOff,
  SquareTerminal,
} from "lucide-react";
import type { ReactNode } from "react";
import stripAnsi from "strip-ansi";
import type { Run } from "../sync/types";
import { Markdown } from "../ui/Markdown";
import { Sentence, Spinner } from "../ui/messages";
import { spellOut, spellOutLines } from "../ui/spellOut";
import type { Row } from "./transcriptRows";

export const RUN_STATES: Record<Run["state"], { label: string; icon: LucideIcon }> = {
  queued: { label: t`Waiting for its turn`, icon: Clock },
  running: { label: t`Working`, icon: Contrast },
  waiting: { label: t`Waiting`, icon: CirclePause },
  succeeded: { label: t`Finished`, icon: CircleCheck },
  failed: { label: t`Failed`, icon: CircleX },
  cancelled: { label: t`Stopped`, icon: CircleStop },
};

export const PAYERS = { subscription: t`your subscription`, api_key: t`an API key` };

const FIRST_PROMPT = { icon: ScrollText, name: t`Prompt`, summary: t`What the agent was told` };
const LATER_PROMPT = {
  icon: MessageSquare,
  name: t`Message`,
  summary: t`What the agent was told while at work`,
};

type Folding = { open: boolean; onToggle: (open: boolean) => void };

export function TranscriptRow({ row, ...folding }: { row: Row } & Folding) {
  switch (row.type) {
    case "text":
      return <Markdown source={row.text} />;
    case "started":
      return (
        <Remark icon={row.sandbox ? ShieldCheck : ShieldOff} kind={row.sandbox ? "note" : "caution"}>
          {howStarted(row.sandbox, row.payer && PAYERS[row.payer])}
        </Remark>
      );
    case "prompt":
      return (
        <Fold {...(row.first ? FIRST_PROMPT : LATER_PROMPT)} {...folding}>
          <Output text={row.text} />
        </Fold>
      );
    case "permission":
      return (
        <Fold
          icon={Hand}
          name={t`Asks permission`}
          summary={spellOut(`${row.tool}: ${row.summary}`)}
          {...folding}
        >
          <pre>{spellOutLines(row.input)}</pre>
        </Fold>
      );
    case "verdict":
      return (
        <Remark icon={row.allowed ? Check : Ban} kind="note">
          {verdict(row.allowed, row.by)}: <code>{spellOut(row.summary)}</code>
        </Remark>
      );
    case "thinking":
      return (
        <Fold icon={Brain} name={t`Thinking`} summary={row.text.slice(0, 200)} {...folding}>
          <Output text={row.text} />
        </Fold>
      );
    case "tool": {
      const mark = row.result?.failed ? (
        <small data-tone="problem">{t`failed`}</small>
      ) : (
        !row.over && <Spinner />
      );
      const summary = row.summary === row.name ? "" : row.summary;
      return (
        <Fold icon={SquareTerminal} name={row.name} summary={summary} mark={mark} {...folding}>
          {row.input && <Output text={row.input} />}
          {row.result && <Output text={row.result.output || t`No output.`} />}
        </Fold>
      );
    }
    case "question":
      return (
        <Remark icon={MessageCircleQuestion} kind="question">
          <Markdown source={row.text} />
        </Remark>
      );
    case "note":
      return (
        <Remark icon={Info} kind="note">
          <Sentence text={row.text} />
        </Remark>
      );
    case "outcome":
      return (
        <Remark icon={RUN_STATES[row.state].icon} kind={row.state}>
          <strong>{headline(row.state, row.message)}.</strong> <Sentence text={row.message ?? ""} />
        </Remark>
      );
  }
}

function howStarted(sandbox: string | null, payer: string | null): string {
  const where = sandbox ? t`in the ${sandbox} sandbox` : t`with no sandbox`;
  return payer ? t`Started ${where}, paid by ${payer}.` : t`Started ${where}.`;
}

function verdict(allowed: boolean | null, person: string | null): string {
  if (!person) return t`Withdrawn`;
  return allowed ? t`Allowed by ${person}` : t`Denied by ${person}`;
}

function headline(state: Run["state"], message: string | null): string {
  if (state === "queued") return t`Back in the queue`;
  // Only a question leaves a run waiting with no message.
  return state === "waiting" && !message ? t`Waiting for an answer` : RUN_STATES[state].label;
}

type FoldProps = { icon: LucideIcon; name: string; summary: string; mark?: ReactNode; children: ReactNode };

function Fold({ icon: Icon, name, summary, mark, open, onToggle, children }: FoldProps & Folding) {
  return (
    <div className="fold">
      <button type="button" aria-expanded={open} onClick={() => onToggle(!open)}>
        <ChevronRight className="chevron" />
        <Icon />
        <span className="clipped fold-name">{stripAnsi(name)}</span>{" "}
        <span className="clipped fold-summary">{stripAnsi(summary)}</span> {mark}
      </button>
      {open && children}
    </div>
  );
}

function Output({ text }: { text: string }) {
  return <pre>{stripAnsi(text)}</pre>;
}

function Remark({ icon: Icon, kind, children }: { icon: LucideIcon; kind: string; children: ReactNode }) {
  return (
    <div className="remark" data-kind={kind}>
      <Icon />
      <div>{children}</div>
    </div>
  );
}
