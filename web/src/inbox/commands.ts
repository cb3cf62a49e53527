import { t } from "@lingui/core/macro";
import { ArrowDown, ArrowUp, Check, Mail } from "lucide-react";
import { type Command, pressing } from "../commands/registry";

export const INBOX_COMMANDS: Command[] = [
  {
    title: t`Next item`,
    icon: ArrowDown,
    keys: "shift+j",
    unlisted: true,
    say: { en: ["next item"], ko: ["다음 항목"] },
    action: pressing("inbox-next"),
  },
  {
    title: t`Previous item`,
    icon: ArrowUp,
    keys: "shift+k",
    unlisted: true,
    say: { en: ["previous item"], ko: ["이전 항목"] },
    action: pressing("inbox-previous"),
  },
  {
    title: t`Mark done`,
    icon: Check,
    keys: "shift+d",
    say: { en: ["mark this item done"], ko: ["이 항목을 완료로 표시"] },
    action: pressing("inbox-done"),
  },
  {
    title: t`Mark unread`,
    icon: Mail,
    keys: "shift+u",
    say: { en: ["mark this unread"], ko: ["읽지 않음으로 표시"] },
    action: pressing("inbox-unread"),
  },
];
