import { t } from "@lingui/core/macro";
import { AtSign, CircleX, Eye, Gauge, Hand, type LucideIcon, MessageCircleQuestion } from "lucide-react";
import type { Item } from "./items";

export const KINDS: Record<Item["kind"], { label: string; icon: LucideIcon }> = {
  question: { label: t`Question`, icon: MessageCircleQuestion },
  permission: { label: t`Permission request`, icon: Hand },
  budget: { label: t`Budget used up`, icon: Gauge },
  failure: { label: t`Run failed`, icon: CircleX },
  review: { label: t`Ready for review`, icon: Eye },
  mention: { label: t`Mention`, icon: AtSign },
};
