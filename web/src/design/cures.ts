import { messages } from "../i18n/messages";
import { words } from "../i18n/vocabulary";
import type { Command, Remedy, Scope, Things } from "../wire/schema";

const t = messages({
  see: ["See the list", "查看列表"],
  chooseModel: ["Choose another model", "换一个模型"],
  editModel: ["Edit the model", "编辑模型"],
  testModel: ["Test the model", "测试模型"],
  pullModel: ["Download the model", "下载模型"],
  priceModel: ["Set its price", "设置价格"],
  setSecret: (name: string) => [`Enter ${name}`, `输入 ${name}`],
  setKey: ["Enter the key", "输入密钥"],
  open: (name: string) => [`Open ${name}`, `打开 ${name}`],
  signIn: (to: string) => [`Sign in to ${to}`, `登录 ${to}`],
  raise: ["Raise the limit", "提高限额"],
  setting: ["Change the setting", "更改设置"],
  grant: ["Give permission…", "授予权限…"],
  trust: ["Review the program", "查看程序"],
  openRun: ["Open the run", "打开运行"],
  stopRun: ["Stop that run", "停止该运行"],
  settle: ["Say what happened", "说明实际结果"],
  start: (name: string) => [`Start ${name}`, `启动 ${name}`],
  audit: ["Audit it", "审核"],
  review: ["Review the change", "查看更改"],
  changes: ["See the files' history", "查看文件历史"],
  undo: ["Undo that", "撤销此操作"],
  giveProgram: ["Give it a program", "为它提供程序"],
  rollBack: ["Roll the program back…", "回滚程序…"],
  migrate: ["Update its programs…", "更新其程序…"],
  backups: ["See the backups", "查看备份"],
  verify: ["Check the record", "校验记录"],
});

const LISTS: Record<Things, string> = {
  agents: "/agents",
  approvals: "/approvals",
  changes: "/growth",
  channels: "/channels",
  checkpoints: "/changes",
  controls: "/approvals",
  conversations: "/chat",
  effects: "/approvals",
  environments: "/grants",
  evaluations: "/trials",
  grants: "/grants",
  held: "/approvals",
  materials: "/memory",
  models: "/models",
  notices: "/approvals",
  people: "/channels",
  plans: "/team",
  presets: "/models",
  programs: "/programs",
  promises: "/schedules",
  providers: "/models?open=retrieval",
  runs: "/runs",
  schedules: "/schedules",
  servers: "/tools",
  settings: "/settings",
  skills: "/tools",
  state: "/programs",
  suites: "/trials",
  tokens: "/secrets",
  tools: "/tools",
  trials: "/trials",
};

export type Cure = { label: string } & ({ href: string } | { command: Command });

type Kind<R> = R extends string ? R : keyof R;
type Fields<K, R = Remedy> = R extends object ? (K extends keyof R ? R[K] : never) : never;

function link(label: string, path: string, query: Record<string, string | null | undefined> = {}): Cure {
  const given = Object.entries(query).filter((entry): entry is [string, string] => !!entry[1]);
  return { label, href: given.length ? `${path}?${new URLSearchParams(given)}` : path };
}

export const idOf = (scope: Scope): string =>
  scope === "home" ? scope : "task" in scope ? `task_${scope.task}` : String(Object.values(scope)[0]);

/** What widens an agent's rights, or costs something, is never one click. */
const CURES: { [K in Kind<Remedy>]: (fields: Fields<K>) => Cure } = {
  see: (things) => link(t.see, LISTS[things]),
  add_model: () => link(words.addModel, "/models"),
  choose_model: () => link(t.chooseModel, "/models"),
  edit_model: ({ name }) => link(t.editModel, "/models", { model: name }),
  tune_model: ({ name }) => link(t.editModel, "/models", { model: name }),
  test_model: ({ name }) => link(t.testModel, "/models", { model: name }),
  pull_model: () => link(t.pullModel, "/models"),
  price_model: ({ name }) => link(t.priceModel, "/models", { model: name }),
  search_by_meaning: () => link(words.meaning, "/models", { open: "retrieval" }),
  set_secret: ({ name }) =>
    link(name.startsWith("KEY_") ? t.setKey : t.setSecret(name), "/secrets", { name }),
  revoke_secret: ({ name }) => link(t.open(name), "/secrets", { name }),
  sign_in_to_server: ({ label }) => link(t.signIn(label), "/tools"),
  sign_in_to_vendor: ({ preset }) => link(t.signIn(preset), "/models"),
  raise_budget: ({ key, scope }) => link(t.raise, "/cost", { budget: key, scope: idOf(scope) }),
  change_setting: ({ key }) => link(t.setting, "/settings", { search: key }),
  lift: ({ control }) => ({ label: words.lift, command: { lift: { control } } }),
  grant: ({ need, holder }) => link(t.grant, "/grants", { ...need, holder: holder && idOf(holder) }),
  trust: ({ agent }) => link(t.trust, "/programs", { agent }),
  open_run: ({ run }) => link(t.openRun, `/runs/${run}`),
  stop_run: ({ run }) => ({ label: t.stopRun, command: { control: { target: { run }, action: "abort" } } }),
  settle: () => link(t.settle, "/approvals"),
  resume_source: ({ source }) => ({
    label: words.resume,
    command: { change_source: { source, paused: false } },
  }),
  start_channel: ({ name }) => ({
    label: t.start(name),
    command: { pause_channel: { name, paused: false } },
  }),
  pair_account: () => link(words.pair, "/channels"),
  install_skill: () => link(words.installSkill, "/tools"),
  open_skill: ({ name }) => link(t.open(name), `/skills/${name}`),
  audit_skill: ({ name }) => link(t.audit, `/skills/${name}`),
  answer_server: () => link(words.answer, "/approvals"),
  review_instructions: () => link(t.review, "/approvals"),
  restore_checkpoint: ({ oid }) => link(t.changes, "/changes", { checkpoint: oid }),
  undo_checkpoint: ({ oid }) => ({ label: t.undo, command: { undo_checkpoint: { oid } } }),
  give_program: ({ agent }) => link(t.giveProgram, "/growth", { agent }),
  adopt_program: ({ agent }) => link(t.trust, "/growth", { agent }),
  roll_back_program: ({ agent }) => link(t.rollBack, "/programs", { agent }),
  migrate_program: ({ agent }) => link(t.migrate, "/growth", { agent }),
  restore_backup: () => link(t.backups, "/backups"),
  verify: () => link(t.verify, "/ledger"),
};

export function cureOf(remedy: Remedy): Cure {
  const [kind, fields] = typeof remedy === "string" ? [remedy] : Object.entries(remedy)[0]!;
  return CURES[kind as Kind<Remedy>](fields as never);
}
