import { t } from "@lingui/core/macro";
import {
  Bot,
  ChartColumn,
  FolderGit2,
  Inbox,
  type LucideIcon,
  MonitorSmartphone,
  Server,
  SquareKanban,
} from "lucide-react";
import { type ComponentType, lazy } from "react";
import { Board } from "../board/Board";
import type { Phrases } from "../commands/registry";
import { UnreadCount } from "../inbox/UnreadCount";

/** An entry in the navigation, which is also a command that goes there. */
export type Entry = {
  title: string;
  icon: LucideIcon;
  /** `work` is on top, and in a phone's bottom bar. */
  section: "work" | "manage";
  keys?: string;
  say: Phrases;
  /** Drawn beside the title, such as a count. */
  Badge?: ComponentType;
};

export type PageRoute = {
  /** In wouter's syntax. A page with an entry has no required parameter. */
  path: string;
  component: ComponentType;
  entry?: Entry;
};

/** In the order of the navigation. */
// biome-ignore format: one page a line
export const PAGES: PageRoute[] = [
  { path: "/", component: Board, entry: { title: t`Board`, icon: SquareKanban, section: "work", keys: "g b", say: { en: ["go to the board"], ko: ["보드로 이동"] } } },
  { path: "/inbox", component: lazy(() => import("../inbox/InboxPage")), entry: { title: t`Inbox`, icon: Inbox, section: "work", keys: "g i", Badge: UnreadCount, say: { en: ["go to the inbox"], ko: ["수신함으로 이동"] } } },
  { path: "/issues/:key", component: lazy(() => import("../review/IssuePage")) },
  { path: "/import", component: lazy(() => import("../transfer/ImportPage")) },
  { path: "/agents/:name?", component: lazy(() => import("../crew/AgentsPage")), entry: { title: t`Agents`, icon: Bot, section: "manage", keys: "g a", say: { en: ["go to the agents"], ko: ["에이전트로 이동"] } } },
  { path: "/projects/:project?", component: lazy(() => import("../projects/ProjectsPage")), entry: { title: t`Projects`, icon: FolderGit2, section: "manage", keys: "g p", say: { en: ["go to the projects"], ko: ["프로젝트로 이동"] } } },
  { path: "/runners", component: lazy(() => import("../crew/RunnersPage")), entry: { title: t`Runners`, icon: Server, section: "manage", keys: "g r", say: { en: ["go to the runners"], ko: ["러너로 이동"] } } },
  { path: "/usage", component: lazy(() => import("../usage/UsagePage")), entry: { title: t`Usage`, icon: ChartColumn, section: "manage", keys: "g u", say: { en: ["go to the usage"], ko: ["사용량으로 이동"] } } },
  { path: "/devices", component: lazy(() => import("../devices/DevicesPage")), entry: { title: t`Devices and people`, icon: MonitorSmartphone, section: "manage", keys: "g d", say: { en: ["go to devices", "go to people"], ko: ["기기로 이동", "사용자로 이동"] } } },
];

export const ENTRIES = PAGES.flatMap(({ path, entry }) =>
  entry ? [{ ...entry, href: path.replace(/\/[:*].*/, "") }] : [],
);
