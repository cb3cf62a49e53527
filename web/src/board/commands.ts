import { t } from "@lingui/core/macro";
import {
  ArrowDown,
  ArrowLeft,
  ArrowRight,
  ArrowUp,
  CircleDot,
  CircleUserRound,
  Copy,
  Link,
  Maximize2,
  Plus,
  SignalHigh,
  Tag,
  UserRoundCheck,
} from "lucide-react";
import { navigate } from "wouter/use-browser-location";
import type { Command } from "../commands/registry";
import { useReplica, useSession } from "../sync/store";
import type { Priority, Status } from "../sync/types";
import { NONE } from "../ui/options";
import { toast, toastProblem } from "../ui/Toasts";
import { cardBelow, cardBeside, stepTo } from "./cardFocus";
import { changeIssue } from "./changeIssue";
import { assigneeOptions, labelOptions, priorityOptions, statusOptions } from "./choices";
import { openNewIssue } from "./NewIssue";

function copy(text: string) {
  navigator.clipboard.writeText(text).then(() => toast(t`Copied ${text}`), toastProblem);
}

export const ISSUE_COMMANDS: Command[] = [
  {
    title: t`Change status`,
    icon: CircleDot,
    keys: "s",
    say: { en: ["set the status to {}", "move it to {}"], ko: ["상태를 {}로 변경", "{}로 옮겨"] },
    action: ({ issue }) =>
      issue && {
        choices: statusOptions,
        selected: [issue.status],
        run: (status) => changeIssue(issue, { status: status as Status }),
      },
  },
  {
    title: t`Assign to`,
    icon: CircleUserRound,
    keys: "a",
    say: { en: ["assign it to {}", "set the assignee to {}"], ko: ["{}에게 배정", "담당자를 {}로 변경"] },
    action: ({ issue }) =>
      issue && {
        choices: assigneeOptions,
        selected: [issue.assignee ?? NONE],
        run: (name) => changeIssue(issue, { assignee: name === NONE ? null : name }),
      },
  },
  {
    title: t`Assign to me`,
    icon: UserRoundCheck,
    keys: "i",
    say: { en: ["I will take it"], ko: ["내가 맡을게"] },
    action: ({ issue }) => issue && { run: () => changeIssue(issue, { assignee: useSession.getState().me }) },
  },
  {
    title: t`Change priority`,
    icon: SignalHigh,
    keys: "p",
    say: { en: ["set the priority to {}"], ko: ["우선순위를 {}로 변경"] },
    action: ({ issue }) =>
      issue && {
        choices: priorityOptions,
        selected: [issue.priority],
        run: (priority) => changeIssue(issue, { priority: priority as Priority }),
      },
  },
  {
    title: t`Add or remove a label`,
    icon: Tag,
    keys: "l",
    say: { en: ["toggle the label {}"], ko: ["{} 라벨 전환"] },
    action: ({ issue }) =>
      issue && {
        choices: (typed) => labelOptions(issue.labels, typed),
        selected: issue.labels,
        run: (label) =>
          changeIssue(
            issue,
            issue.labels.includes(label) ? { remove_labels: [label] } : { add_labels: [label] },
          ),
      },
  },
  {
    title: t`Open the issue`,
    icon: Maximize2,
    keys: "o",
    say: { en: ["open it", "open the issue"], ko: ["이슈 열기"] },
    action: ({ issue }) =>
      issue &&
      location.pathname !== `/issues/${issue.key}` && { run: () => navigate(`/issues/${issue.key}`) },
  },
  {
    title: t`Copy the link`,
    icon: Link,
    keys: "y l",
    say: { en: ["copy the link"], ko: ["링크 복사"] },
    action: ({ issue }) => issue && { run: () => copy(`${location.origin}/issues/${issue.key}`) },
  },
  {
    title: t`Copy the branch's name`,
    icon: Copy,
    keys: "y b",
    say: { en: ["copy the branch"], ko: ["브랜치 이름 복사"] },
    action: ({ issue }) => {
      const branch = issue?.branch;
      return branch ? { run: () => copy(branch) } : undefined;
    },
  },
];

export const BOARD_COMMANDS: Command[] = [
  {
    title: t`New issue`,
    icon: Plus,
    keys: "c",
    say: { en: ["new issue", "create an issue"], ko: ["새 이슈", "이슈 만들기"] },
    action: () => useReplica.getState().projects.size > 0 && { run: openNewIssue },
  },
  {
    title: t`Next card`,
    icon: ArrowDown,
    keys: "j, down",
    unlisted: true,
    say: { en: ["next card"], ko: ["다음 카드"] },
    action: () => stepTo((card) => cardBelow(card, 1)),
  },
  {
    title: t`Previous card`,
    icon: ArrowUp,
    keys: "k, up",
    unlisted: true,
    say: { en: ["previous card"], ko: ["이전 카드"] },
    action: () => stepTo((card) => cardBelow(card, -1)),
  },
  {
    title: t`Column to the left`,
    icon: ArrowLeft,
    keys: "left",
    unlisted: true,
    say: { en: ["previous column"], ko: ["왼쪽 열"] },
    action: () => stepTo((card) => cardBeside(card, -1)),
  },
  {
    title: t`Column to the right`,
    icon: ArrowRight,
    keys: "right",
    unlisted: true,
    say: { en: ["next column"], ko: ["오른쪽 열"] },
    action: () => stepTo((card) => cardBeside(card, 1)),
  },
];
