import {
  Archive,
  BookOpen,
  Bot,
  Box,
  Brain,
  CalendarClock,
  ChartColumn,
  ChartNoAxesColumn,
  ClipboardCheck,
  CodeXml,
  Cpu,
  Database,
  FlaskConical,
  FolderOpen,
  Gauge,
  GitCommitHorizontal,
  GraduationCap,
  Hand,
  Handshake,
  HeartPulse,
  Inbox,
  KeyRound,
  LayoutDashboard,
  ListChecks,
  ListTree,
  MessagesSquare,
  OctagonPause,
  Plug,
  RadioTower,
  Scale,
  ScrollText,
  Send,
  Settings,
  ShieldCheck,
  Sprout,
  Users,
  Wrench,
  Zap,
  type LucideIcon,
} from "lucide-react";
import { lazy, type ComponentType } from "react";
import { ChangesPage } from "../changes/ChangesPage";
import { ChatPage } from "../chat/ChatPage";
import { groups, titles } from "../i18n/titles";
import { LedgerPage } from "../ledger/LedgerPage";
import { ApprovalsPage } from "../limits/ApprovalsPage";
import { BudgetsPage } from "../limits/BudgetsPage";
import { ControlsPage } from "../limits/ControlsPage";
import { EnvironmentsPage } from "../limits/EnvironmentsPage";
import { GrantsPage } from "../limits/GrantsPage";
import { SecretsPage } from "../limits/SecretsPage";
import { ChannelsPage } from "../living/ChannelsPage";
import { EffectsPage } from "../living/EffectsPage";
import { EventsPage } from "../living/EventsPage";
import { PromisesPage } from "../living/PromisesPage";
import { SchedulesPage } from "../living/SchedulesPage";
import { MaterialsPage } from "../memory/MaterialsPage";
import { MemoryPage } from "../memory/MemoryPage";
import { PeoplePage } from "../memory/PeoplePage";
import { ProvidersPage } from "../memory/ProvidersPage";
import { OverviewPage } from "../overview/OverviewPage";
import { RunsPage } from "../runs/RunsPage";
import { ModelsPage } from "../setup/ModelsPage";
import { SettingsPage } from "../setup/SettingsPage";
import { AgentsPage } from "../team/AgentsPage";
import { InboxPage } from "../team/InboxPage";
import { PlansPage } from "../team/PlansPage";
import { CataloguePage } from "../tools/CataloguePage";
import { ServersPage } from "../tools/ServersPage";
import { SkillsPage } from "../tools/SkillsPage";

/** A page that is fetched when it is first shown. */
export function later<Name extends string>(
  name: Name,
  load: () => Promise<Record<Name, ComponentType>>,
): ComponentType {
  return lazy(async () => ({ default: (await load())[name] as ComponentType }));
}

// The chart library is as large as all the rest, and only these pages need it.
const CostPage = later("CostPage", () => import("../cost/CostPage"));
const UsagePage = later("UsagePage", () => import("../usage/UsagePage"));
// Most visits never come to these.
const ProgramsPage = later("ProgramsPage", () => import("../programs/ProgramsPage"));
const TrialsPage = later("TrialsPage", () => import("../trials/TrialsPage"));
const SuitesPage = later("SuitesPage", () => import("../trials/SuitesPage"));
const EvaluationsPage = later("EvaluationsPage", () => import("../trials/EvaluationsPage"));
const BirthPage = later("BirthPage", () => import("../growth/BirthPage"));
const UpkeepPage = later("UpkeepPage", () => import("../growth/UpkeepPage"));
const LearningPage = later("LearningPage", () => import("../growth/LearningPage"));
const BackupsPage = later("BackupsPage", () => import("../setup/BackupsPage"));

interface Entry {
  href: string;
  /** The pattern of its addresses, where it has more than one. */
  route?: string;
  title: string;
  icon: LucideIcon;
  page: ComponentType;
}

export interface Section {
  title?: string;
  /** Its links are put away until the reader opens it, or is on one of its pages. */
  folded?: boolean;
  entries: Entry[];
}

/** The navigation and the routes both derive from this. */
export const sections: Section[] = [
  {
    entries: [
      { href: "/", title: titles.overview, icon: LayoutDashboard, page: OverviewPage },
      {
        href: "/chat",
        route: "/chat/:conversation?",
        title: titles.chat,
        icon: MessagesSquare,
        page: ChatPage,
      },
      { href: "/approvals", title: titles.approvals, icon: Hand, page: ApprovalsPage },
    ],
  },
  {
    title: groups.team,
    entries: [
      { href: "/agents", route: "/agents/:member?", title: titles.agents, icon: Bot, page: AgentsPage },
      { href: "/plans", title: titles.plans, icon: ListChecks, page: PlansPage },
      { href: "/inbox", title: titles.inbox, icon: Inbox, page: InboxPage },
    ],
  },
  {
    title: groups.living,
    entries: [
      { href: "/promises", title: titles.promises, icon: Handshake, page: PromisesPage },
      { href: "/schedules", title: titles.schedules, icon: CalendarClock, page: SchedulesPage },
      { href: "/events", title: titles.events, icon: Zap, page: EventsPage },
      { href: "/channels", title: titles.channels, icon: RadioTower, page: ChannelsPage },
      { href: "/effects", title: titles.effects, icon: Send, page: EffectsPage },
    ],
  },
  {
    title: groups.record,
    entries: [
      { href: "/runs", title: titles.runs, icon: ListTree, page: RunsPage },
      { href: "/changes", title: titles.changes, icon: GitCommitHorizontal, page: ChangesPage },
      { href: "/cost", title: titles.cost, icon: ChartColumn, page: CostPage },
      { href: "/ledger", title: titles.ledger, icon: ScrollText, page: LedgerPage },
    ],
  },
  {
    title: groups.growth,
    folded: true,
    entries: [
      {
        href: "/programs",
        route: "/programs/:view?",
        title: titles.programs,
        icon: CodeXml,
        page: ProgramsPage,
      },
      {
        href: "/trials",
        route: "/trials/:trial?",
        title: titles.trials,
        icon: FlaskConical,
        page: TrialsPage,
      },
      { href: "/suites", title: titles.suites, icon: ClipboardCheck, page: SuitesPage },
      {
        href: "/evaluations",
        route: "/evaluations/:evaluation?",
        title: titles.evaluations,
        icon: Scale,
        page: EvaluationsPage,
      },
      { href: "/birth", title: titles.birth, icon: Sprout, page: BirthPage },
      { href: "/upkeep", title: titles.upkeep, icon: HeartPulse, page: UpkeepPage },
      { href: "/learning", title: titles.learning, icon: GraduationCap, page: LearningPage },
    ],
  },
  {
    title: groups.knowledge,
    folded: true,
    entries: [
      { href: "/memory", route: "/memory/:id?", title: titles.memory, icon: Brain, page: MemoryPage },
      {
        href: "/materials",
        route: "/materials/:id?",
        title: titles.materials,
        icon: FolderOpen,
        page: MaterialsPage,
      },
      { href: "/people", title: titles.people, icon: Users, page: PeoplePage },
      { href: "/providers", title: titles.providers, icon: Database, page: ProvidersPage },
    ],
  },
  {
    title: groups.tools,
    folded: true,
    entries: [
      { href: "/catalogue", title: titles.catalogue, icon: Wrench, page: CataloguePage },
      { href: "/servers", title: titles.servers, icon: Plug, page: ServersPage },
      { href: "/skills", route: "/skills/:name?", title: titles.skills, icon: BookOpen, page: SkillsPage },
      {
        href: "/usage",
        route: "/usage/:what?",
        title: titles.usage,
        icon: ChartNoAxesColumn,
        page: UsagePage,
      },
    ],
  },
  {
    title: groups.limits,
    folded: true,
    entries: [
      { href: "/controls", title: titles.controls, icon: OctagonPause, page: ControlsPage },
      { href: "/budgets", title: titles.budgets, icon: Gauge, page: BudgetsPage },
      { href: "/grants", title: titles.grants, icon: ShieldCheck, page: GrantsPage },
      { href: "/secrets", title: titles.secrets, icon: KeyRound, page: SecretsPage },
      { href: "/environments", title: titles.environments, icon: Box, page: EnvironmentsPage },
    ],
  },
  {
    title: groups.setup,
    folded: true,
    entries: [
      { href: "/models", title: titles.models, icon: Cpu, page: ModelsPage },
      { href: "/settings", title: titles.settings, icon: Settings, page: SettingsPage },
      { href: "/backups", title: titles.backups, icon: Archive, page: BackupsPage },
    ],
  },
];
