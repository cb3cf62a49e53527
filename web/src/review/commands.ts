import { t } from "@lingui/core/macro";
import { Ban, Check, FileDiff, MessageSquare, Pencil, RotateCw, ScrollText, Square } from "lucide-react";
import { type Command, pressing } from "../commands/registry";

// Allowing a request is no command, as it must be given where the whole request is in view.
export const REVIEW_COMMANDS: Command[] = [
  {
    title: t`Write a comment`,
    icon: MessageSquare,
    keys: "m",
    say: { en: ["write a comment", "reply"], ko: ["댓글 쓰기", "답장"] },
    action: pressing("comment"),
  },
  {
    title: t`Edit title`,
    icon: Pencil,
    keys: "r",
    say: { en: ["edit the title", "rename it"], ko: ["제목 수정"] },
    action: pressing("edit-title"),
  },
  {
    title: t`Edit description`,
    icon: Pencil,
    keys: "e",
    say: { en: ["edit the description"], ko: ["설명 수정"] },
    action: pressing("edit-body"),
  },
  {
    title: t`Show the changes`,
    icon: FileDiff,
    keys: "d",
    say: { en: ["show the changes", "show the diff"], ko: ["변경 사항 보기"] },
    action: pressing("changes"),
  },
  {
    title: t`Show the transcript`,
    icon: ScrollText,
    keys: "t",
    say: { en: ["show the transcript"], ko: ["실행 기록 보기"] },
    action: pressing("transcript"),
  },
  {
    title: t`Stop the agent`,
    icon: Square,
    keys: "shift+x",
    say: { en: ["stop the agent"], ko: ["에이전트 중지"] },
    action: pressing("stop"),
  },
  {
    title: t`Mark as done`,
    icon: Check,
    say: { en: ["mark it as done"], ko: ["완료로 표시"] },
    action: pressing("finish"),
  },
  {
    title: t`Try again`,
    icon: RotateCw,
    say: { en: ["try again"], ko: ["다시 시도"] },
    action: pressing("try-again"),
  },
  {
    title: t`Try now`,
    icon: RotateCw,
    say: { en: ["try now"], ko: ["지금 시도"] },
    action: pressing("try-now"),
  },
  {
    title: t`Deny the request`,
    icon: Ban,
    say: { en: ["deny the request"], ko: ["요청 거부"] },
    action: pressing("deny"),
  },
];
