import type { ReactNode } from "react";
import { parseObject } from "../content/changes";
import { spelledOut } from "../content/inert";
import { messages } from "../i18n/messages";
import { rights } from "../i18n/vocabulary";
import type { Approval } from "../wire/schema";
import { extentOf } from "./always";

const t = messages({
  covers: ["“Always allow” covers:", "“始终允许”适用于："],
  object: ["every later call", "今后的每次调用"],
  host: ["every later command", "今后的每条命令"],
  command: ["only this exact command", "仅限这条命令"],
  file: ["only this one file or search", "仅限这一个文件或搜索"],
  memory: ["only this one memory", "仅限这一条记忆"],
  input: ["this input to that command", "向该命令发送的这段输入"],
  action: ["this action, whatever else a later call says", "这项操作，不论今后调用的其他参数"],
  arguments: ["only a call with exactly these arguments", "仅限参数完全相同的调用"],
  marked: [", also after reading outside text", "，读取外部文本之后同样适用"],
});

/** The grant that each question of an approval would become. */
export function AlwaysCovers({ questions, arguments: json }: Approval): ReactNode {
  const args = parseObject(json) ?? {};
  return (
    <div className="muted small">
      <p>{t.covers}</p>
      {questions.map(({ need, marked }, index) => (
        <p key={index}>
          {rights[need.right]} {need.object !== "*" && <code>{spelledOut(need.object)}</code>} ·{" "}
          {t[extentOf(need, args)]}
          {marked && t.marked}
        </p>
      ))}
    </div>
  );
}
