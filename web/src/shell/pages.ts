import {
  Activity,
  Brain,
  CalendarClock,
  FolderOpen,
  Hand,
  MessagesSquare,
  Settings,
  type LucideIcon,
} from "lucide-react";
import type { ComponentType } from "react";
import { ChatPage } from "../chat/ChatPage";
import { later } from "../design/feedback";
import { titles } from "../i18n/titles";

export interface Entry {
  /** Its address is the part before any parameter. */
  route: string;
  /** A page with none has no tab, and is reached from another. */
  title?: string;
  page: ComponentType;
}

export interface Area {
  title: string;
  icon: LucideIcon;
  entries: [Entry, ...Entry[]];
}

export const hrefOf = ({ route }: Entry): string => route.split("/:")[0]!;

/** The navigation, the tabs, the routes and the search of pages all derive from this. */
export const areas: Area[] = [
  {
    title: titles.chat,
    icon: MessagesSquare,
    entries: [
      { route: "/chat/:conversation?", title: titles.chat, page: ChatPage },
      { route: "/welcome", page: later(() => import("../setup/WelcomePage")) },
    ],
  },
  {
    title: titles.needs,
    icon: Hand,
    entries: [{ route: "/approvals", title: titles.needs, page: later(() => import("../needs/NeedsPage")) }],
  },
  {
    title: titles.schedules,
    icon: CalendarClock,
    entries: [
      {
        route: "/schedules",
        title: titles.schedules,
        page: later(() => import("../schedules/SchedulesPage")),
      },
    ],
  },
  {
    title: titles.files,
    icon: FolderOpen,
    entries: [
      { route: "/files", title: titles.files, page: later(() => import("../files/FilesPage")) },
      { route: "/changes", title: titles.changes, page: later(() => import("../changes/ChangesPage")) },
    ],
  },
  {
    title: titles.memory,
    icon: Brain,
    entries: [
      { route: "/memory/:id?", title: titles.memory, page: later(() => import("../memory/MemoryPage")) },
      { route: "/materials/:id", page: later(() => import("../memory/OneMaterial")) },
    ],
  },
  {
    title: titles.activity,
    icon: Activity,
    entries: [
      { route: "/runs", title: titles.runs, page: later(() => import("../runs/RunsPage")) },
      { route: "/runs/:run/:tab?", page: later(() => import("../run/RunPage")) },
      { route: "/cost", title: titles.cost, page: later(() => import("../cost/CostPage")) },
      { route: "/effects", title: titles.effects, page: later(() => import("../runs/EffectsPage")) },
      { route: "/team", title: titles.team, page: later(() => import("../team/TeamPage")) },
      { route: "/ledger", title: titles.ledger, page: later(() => import("../ledger/LedgerPage")) },
    ],
  },
  {
    title: titles.settings,
    icon: Settings,
    entries: [
      { route: "/settings", title: titles.general, page: later(() => import("../setup/SettingsPage")) },
      { route: "/models", title: titles.models, page: later(() => import("../setup/ModelsPage")) },
      { route: "/channels", title: titles.channels, page: later(() => import("../channels/ChannelsPage")) },
      { route: "/secrets", title: titles.secrets, page: later(() => import("../limits/SecretsPage")) },
      { route: "/backups", title: titles.backups, page: later(() => import("../setup/BackupsPage")) },
      { route: "/agents/:member?", title: titles.agents, page: later(() => import("../team/AgentsPage")) },
      { route: "/tools", title: titles.tools, page: later(() => import("../tools/ToolsPage")) },
      { route: "/skills/:name?", page: later(() => import("../tools/SkillPage")) },
      { route: "/grants", title: titles.grants, page: later(() => import("../limits/GrantsPage")) },
      {
        route: "/programs/:view?",
        title: titles.programs,
        page: later(() => import("../programs/ProgramsPage")),
      },
      { route: "/trials/:trial?", title: titles.trials, page: later(() => import("../trials/TrialsPage")) },
      { route: "/evaluations/:evaluation?", page: later(() => import("../trials/EvaluationPage")) },
      { route: "/compare", page: later(() => import("../trials/ComparePage")) },
      { route: "/growth", title: titles.growth, page: later(() => import("../growth/GrowthPage")) },
    ],
  },
];

/** The area that has a page at this path. */
export function areaAt(path: string): Area | undefined {
  const first = `/${path.split("/")[1]}`;
  return areas.find(({ entries }) => entries.some((entry) => hrefOf(entry) === first));
}
