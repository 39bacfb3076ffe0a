import { messages } from "./messages";

export const words = messages({
  unknown: ["unknown", "未知"],
  estimate: ["estimated", "估算"],
  none: ["None", "无"],
  yes: ["Yes", "是"],
  no: ["No", "否"],
  save: ["Save", "保存"],
  saved: ["Saved", "已保存"],
  notDone: ["That did not work", "操作未成功"],
  close: ["Close", "关闭"],
  remove: ["Remove", "移除"],
  revoke: ["Revoke", "撤销"],
  edit: ["Edit", "修改"],
  copy: ["Copy", "复制"],
  copied: ["Copied", "已复制"],
  download: ["Download", "下载"],
  more: ["Show more", "显示更多"],
  retry: ["Try again", "重试"],
  loading: ["Loading…", "加载中…"],
  optional: ["optional", "可选"],
  name: ["Name", "名称"],
  kind: ["Kind", "类型"],
  address: ["Address", "地址"],
  run: ["Run", "运行"],
  agent: ["Agent", "智能体"],

  time: ["Time", "时间"],
  status: ["Status", "状态"],
  cost: ["Cost", "费用"],
  tokens: ["Tokens", "Token"],
  turns: ["Turns", "轮次"],
  duration: ["Duration", "耗时"],
  calls: ["Model calls", "模型调用"],
  cacheRate: ["Cache hit rate", "缓存命中率"],
  openRun: ["Open run", "查看运行"],
  openChat: ["Open in chat", "在对话中打开"],
  workspace: ["Workspace", "工作区"],
  instructions: ["Standing instructions", "长期指令"],
  evidence: ["Evidence", "证据"],
  image: ["Image", "图片"],
  transcript: ["Transcript", "转写"],
  sender: ["Sender's run", "发送方的运行"],
  server: ["Server", "服务器"],
  skill: ["Skill", "技能"],
  version: ["Version", "版本"],
  mind: ["Mind", "心智"],
  paused: ["Paused", "已暂停"],
  pause: ["Pause", "暂停"],
  resume: ["Resume", "恢复"],
  stop: ["Stop", "停止"],
  options: ["More options", "更多选项"],
  inUse: ["In use", "使用中"],
  answer: ["Answer", "回答"],
  pair: ["Pair an account", "配对账号"],
  home: ["The whole home", "整个主目录"],
  person: ["You", "你"],
  anyHost: ["any public host", "任意公网主机"],
  host: ["The host", "宿主"],
  split: [
    (input: string, output: string) => `${input} in · ${output} out`,
    (input: string, output: string) => `输入 ${input} · 输出 ${output}`,
  ],
  turn: [(n: number) => `Turn ${n}`, (n: number) => `第 ${n} 轮`],
  revision: [(n: number) => `Revision ${n}`, (n: number) => `第 ${n} 版`],
  unpriced: [(n: number) => `${n} unpriced`, (n: number) => `${n} 次未定价`],
  estimated: [(n: number) => `${n} estimated`, (n: number) => `${n} 次为估算`],
});

export const completions = messages({
  done: ["Done", "完成"],
  failed: ["Failed", "失败"],
  stopped: ["Stopped", "已停止"],
  limit: ["Met a limit", "达到限额"],
});

export const signalKinds = messages({
  message: ["Message", "消息"],
  note: ["Note", "留言"],
  handback: ["Handback", "交回"],
});

export const actions = messages({
  shift_attention: ["Shift attention", "转移注意"],
  interrupt: ["Interrupt", "打断"],
  abort: ["Abort", "中止"],
  block: ["Block", "阻止"],
  pause: ["Pause", "暂停"],
  mute: ["Mute", "静音"],
});

export const rights = messages({
  model: ["Call a model", "调用模型"],
  read: ["Read the workspace", "读取工作区"],
  write: ["Change the workspace", "修改工作区"],
  exec: ["Run commands", "运行命令"],
  network: ["Give a command the network", "允许命令联网"],
  folder_read: ["Read another folder", "读取其他文件夹"],
  folder_write: ["Change another folder", "修改其他文件夹"],
  fetch: ["Read from the web", "读取网页"],
  send: ["Send to the web", "向网络发送数据"],
  secret_proxy: ["Use a secret in a header", "在请求头中使用密钥"],
  secret_release: ["Give a secret to a command", "把密钥交给命令"],
  mcp: ["Use an MCP server", "使用 MCP 服务器"],
  program: ["Change its own programs", "更改自己的程序"],
  recall: ["Search memory and materials", "搜索记忆和资料"],
  remember: ["Keep and correct memories", "保存和更正记忆"],
  forget: ["Erase memories", "清除记忆"],
  retrieval: ["Ask an outside retrieval provider", "询问外部检索源"],
  control: ["Stop its own work, or a named agent's", "停止自己或指定智能体的工作"],
  audit: ["Audit an agent", "审计智能体"],
  schedule: ["Set alarms and schedules", "设置闹钟和日程"],
  message: ["Send through a channel", "通过渠道发送消息"],
});

export const environments = messages({
  builtin: ["Built-in sandbox", "内置沙箱"],
  bubblewrap: ["Bubblewrap", "Bubblewrap"],
  seatbelt: ["macOS sandbox", "macOS 沙箱"],
  container: ["Container", "容器"],
  ssh: ["Another machine, by SSH", "另一台机器（SSH）"],
  unconfined: ["Unconfined", "无隔离"],
});

export function who(address: string): string {
  return address === "person" || address === "host" ? words[address] : address;
}
