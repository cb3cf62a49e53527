import {
  Brain,
  ChevronRight,
  CircleCheck,
  CirclePause,
  CircleStop,
  CircleX,
  Clock,
  Contrast,
  Info,
  type LucideIcon,
  MessageCircleQuestion,
  ScrollText,
  SquareTerminal,
} from "lucide-react";
import type { ReactNode } from "react";
import stripAnsi from "strip-ansi";
import type { Run } from "../sync/types";
import { Markdown } from "../ui/Markdown";
import { Sentence, Spinner } from "../ui/messages";
import type { Row } from "./transcriptRows";

export const RUN_STATES: Record<Run["state"], { label: string; icon: LucideIcon }> = {
  queued: { label: "Waiting for its turn", icon: Clock },
  running: { label: "Working", icon: Contrast },
  waiting: { label: "Waiting for an answer", icon: CirclePause },
  succeeded: { label: "Finished", icon: CircleCheck },
  failed: { label: "Failed", icon: CircleX },
  cancelled: { label: "Stopped", icon: CircleStop },
};

type Folding = { open: boolean; onToggle: (open: boolean) => void };

export function TranscriptRow({ row, ...folding }: { row: Row } & Folding) {
  switch (row.type) {
    case "text":
      return <Markdown source={row.text} />;
    case "prompt":
      return (
        <Fold icon={ScrollText} name="Prompt" summary="What the agent was told" {...folding}>
          <Output text={row.text} />
        </Fold>
      );
    case "thinking":
      return (
        <Fold icon={Brain} name="Thinking" summary={row.text.slice(0, 200)} {...folding}>
          <Output text={row.text} />
        </Fold>
      );
    case "tool": {
      const mark = row.result?.failed ? <small data-tone="problem">failed</small> : !row.over && <Spinner />;
      const summary = row.summary === row.name ? "" : row.summary;
      return (
        <Fold icon={SquareTerminal} name={row.name} summary={summary} mark={mark} {...folding}>
          {row.input && <Output text={row.input} />}
          {row.result && <Output text={row.result.output || "No output."} />}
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
          <strong>{RUN_STATES[row.state].label}.</strong> <Sentence text={row.message ?? ""} />
        </Remark>
      );
  }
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
