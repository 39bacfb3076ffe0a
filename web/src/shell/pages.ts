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
import { lazy, type ComponentType } from "react";
import { ChatPage } from "../chat/ChatPage";
import { titles } from "../i18n/titles";

/** A page that is fetched when it is first shown. */
function later<Name extends string>(
  name: Name,
  load: () => Promise<Record<Name, ComponentType>>,
): ComponentType {
  return lazy(async () => ({ default: (await load())[name] as ComponentType }));
}

export interface Entry {
  /** Its address is the part before any parameter. */
  route: string;
  /** A page with none has no tab, and is reached from another. */
  title?: string;
  /** Other words by which the search finds it, in both languages. */
  also?: string;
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
      { route: "/chat/:conversation?", title: titles.chat, also: "new chat 新对话", page: ChatPage },
      { route: "/welcome", page: later("WelcomePage", () => import("../setup/WelcomePage")) },
    ],
  },
  {
    title: titles.needs,
    icon: Hand,
    entries: [
      {
        route: "/approvals",
        title: titles.needs,
        also: "approvals questions notices holds stop everything pause lift 审批 提问 通知 停止 暂停",
        page: later("NeedsPage", () => import("../needs/NeedsPage")),
      },
    ],
  },
  {
    title: titles.schedules,
    icon: CalendarClock,
    entries: [
      {
        route: "/schedules",
        title: titles.schedules,
        also: "reminders alarms cron watches webhooks events follow-ups promises 提醒 闹钟 事件 跟进",
        page: later("SchedulesPage", () => import("../schedules/SchedulesPage")),
      },
    ],
  },
  {
    title: titles.files,
    icon: FolderOpen,
    entries: [
      {
        route: "/files",
        title: titles.files,
        also: "workspace folder upload download 工作区 文件夹 上传 下载",
        page: later("FilesPage", () => import("../files/FilesPage")),
      },
      {
        route: "/changes",
        title: titles.changes,
        also: "undo restore checkpoints history 撤销 恢复 检查点",
        page: later("ChangesPage", () => import("../changes/ChangesPage")),
      },
    ],
  },
  {
    title: titles.memory,
    icon: Brain,
    entries: [
      {
        route: "/memory/:id?",
        title: titles.memory,
        also: "materials documents profile 资料 档案",
        page: later("MemoryPage", () => import("../memory/MemoryPage")),
      },
      { route: "/materials/:id", page: later("OneMaterial", () => import("../memory/OneMaterial")) },
    ],
  },
  {
    title: titles.activity,
    icon: Activity,
    entries: [
      {
        route: "/runs",
        title: titles.runs,
        also: "history running stop 历史 停止",
        page: later("RunsPage", () => import("../runs/RunsPage")),
      },
      { route: "/runs/:run/:tab?", page: later("RunPage", () => import("../run/RunPage")) },
      {
        route: "/cost",
        title: titles.cost,
        also: "cost budgets limits money tokens 费用 预算 限额",
        page: later("CostPage", () => import("../cost/CostPage")),
      },
      {
        route: "/effects",
        title: titles.effects,
        also: "effects messages unknown 对外操作 消息",
        page: later("EffectsPage", () => import("../runs/EffectsPage")),
      },
      {
        route: "/team",
        title: titles.team,
        also: "plans tasks inbox signals helpers 计划 任务 收件箱",
        page: later("TeamPage", () => import("../team/TeamPage")),
      },
      {
        route: "/ledger",
        title: titles.ledger,
        also: "log record verify audit 日志 记录 校验",
        page: later("LedgerPage", () => import("../ledger/LedgerPage")),
      },
    ],
  },
  {
    title: titles.settings,
    icon: Settings,
    entries: [
      {
        route: "/settings",
        title: titles.general,
        also: "import openclaw hermes 导入",
        page: later("SettingsPage", () => import("../setup/SettingsPage")),
      },
      {
        route: "/models",
        title: titles.models,
        also: "api key add voice embedding retrieval providers prices 语音 嵌入 检索源 价格",
        page: later("ModelsPage", () => import("../setup/ModelsPage")),
      },
      {
        route: "/channels",
        title: titles.channels,
        also: "channels people guests pairing telegram 渠道 访客 配对",
        page: later("ChannelsPage", () => import("../channels/ChannelsPage")),
      },
      {
        route: "/secrets",
        title: titles.secrets,
        also: "access tokens api keys passwords 令牌 密码",
        page: later("SecretsPage", () => import("../limits/SecretsPage")),
      },
      {
        route: "/backups",
        title: titles.backups,
        page: later("BackupsPage", () => import("../setup/BackupsPage")),
      },

      {
        route: "/agents/:member?",
        title: titles.agents,
        also: "name instructions persona minds workspace 名称 指令 心智",
        page: later("AgentsPage", () => import("../team/AgentsPage")),
      },
      {
        route: "/tools",
        title: titles.tools,
        also: "mcp servers skills catalogue usage browser 服务器 技能 目录 使用情况 浏览器",
        page: later("ToolsPage", () => import("../tools/ToolsPage")),
      },
      { route: "/skills/:name?", page: later("SkillPage", () => import("../tools/SkillPage")) },
      {
        route: "/grants",
        title: titles.grants,
        also: "grants presets sandbox isolation environments 授权 预设 沙箱 隔离环境",
        page: later("GrantsPage", () => import("../limits/GrantsPage")),
      },
      {
        route: "/programs/:view?",
        title: titles.programs,
        also: "code blueprints functions state 代码 蓝图 函数",
        page: later("ProgramsPage", () => import("../programs/ProgramsPage")),
      },
      {
        route: "/trials/:trial?",
        title: titles.trials,
        also: "suites evaluations cases tests 用例集 评估",
        page: later("TrialsPage", () => import("../trials/TrialsPage")),
      },
      {
        route: "/evaluations/:evaluation?",
        page: later("EvaluationPage", () => import("../trials/EvaluationPage")),
      },
      { route: "/compare", page: later("ComparePage", () => import("../trials/ComparePage")) },
      {
        route: "/growth",
        title: titles.growth,
        also: "birth upkeep learning repair migrate 诞生 维护 学习 修复 迁移",
        page: later("GrowthPage", () => import("../growth/GrowthPage")),
      },
    ],
  },
];

/** The area that has a page at this path. */
export function areaAt(path: string): Area | undefined {
  const first = `/${path.split("/")[1]}`;
  return areas.find(({ entries }) => entries.some((entry) => hrefOf(entry) === first));
}
