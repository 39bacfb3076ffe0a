import { messages } from "./messages";

export const titles = messages({
  overview: ["Overview", "总览"],
  chat: ["Chat", "对话"],
  approvals: ["Approvals", "审批"],
  promises: ["Promises", "承诺"],
  schedules: ["Schedules", "日程"],
  events: ["Events", "事件"],
  channels: ["Channels", "渠道"],
  effects: ["Effects", "对外操作"],
  runs: ["Runs", "运行"],
  cost: ["Cost", "费用"],
  ledger: ["Ledger", "账本"],
  catalogue: ["Catalogue", "工具目录"],
  servers: ["MCP servers", "MCP 服务器"],
  skills: ["Skills", "技能"],
  usage: ["Usage", "使用情况"],
  controls: ["Controls", "控制"],
  budgets: ["Budgets", "预算"],
  grants: ["Grants", "授权"],
  secrets: ["Secrets", "密钥"],
  environments: ["Environments", "隔离环境"],
  agents: ["Agents", "智能体"],
  plans: ["Plans", "计划"],
  inbox: ["Inbox", "收件箱"],
  changes: ["Changes", "更改"],
  models: ["Models", "模型"],
  settings: ["Settings", "设置"],
});

export const groups = messages({
  team: ["Team", "团队"],
  living: ["Always on", "常驻"],
  record: ["Record", "记录"],
  tools: ["Tools", "工具"],
  limits: ["Limits", "约束"],
  setup: ["Set-up", "配置"],
});
