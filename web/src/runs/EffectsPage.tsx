import { Send } from "lucide-react";
import { useState, type ReactNode } from "react";
import { CommandButton, ConfirmButton } from "../design/commands";
import { Callout, Empty, When } from "../design/feedback";
import { Page } from "../design/layout";
import { badges, Item, List, smallPrint } from "../design/lists";
import { messages } from "../i18n/messages";
import { titles } from "../i18n/titles";
import { words } from "../i18n/vocabulary";
import { useReading } from "../wire/readings";
import type { Command, EffectState, OutwardEffect } from "../wire/schema";
import { toRun } from "./RunLink";

const t = messages({
  about: [
    "Messages and requests that left this machine, and what is known of each.",
    "从这台机器发出的消息和请求，以及各自已知的结果。",
  ],
  unknown: ["Did these happen?", "这些操作生效了吗？"],
  doubt: [
    "Nobody knows whether these took effect, and they will not be repeated. Check at the other end, and say what you found.",
    "无法确定这些操作是否生效，它们也不会被重试。请到接收方核实，再在这里记下结果。",
  ],
  others: ["Latest", "最近"],
  empty: ["Nothing has been sent", "还没有向外发送过任何内容"],
  hint: [
    "Messages through a channel, and requests that change something on the web, will be listed here.",
    "通过渠道发出的消息，以及会改变外部状态的网络请求，会显示在这里。",
  ],
  lookUp: ["Ask the receiver", "询问接收方"],
  asked: [
    "The receiver is being asked. A clear answer settles this.",
    "正在询问接收方，得到明确答复后会自动确认。",
  ],
  applied: ["It happened", "已生效"],
  notApplied: ["It did not happen", "未生效"],
  toApplied: ["Record that it did happen after all.", "改记为已生效。"],
  toNotApplied: ["Record that it did not happen after all.", "改记为未生效。"],
  byHand: ["settled by you", "由你确认"],
  byLookUp: ["settled by a look-up", "经查询确认"],
});

const states = badges<EffectState>({
  prepared: ["Prepared", "已准备"],
  dispatched: ["Dispatched", "已发出", "accent"],
  confirmed: ["Confirmed", "已确认", "good"],
  not_applied: ["Not applied", "未生效", "bad"],
  unknown: ["Unknown", "未知", "warn"],
});
const meanings: Record<EffectState, string> = messages({
  prepared: ["It is recorded, and has not left yet.", "已记录，尚未发出。"],
  dispatched: ["It has left, and no answer has come yet.", "已发出，还没有收到答复。"],
  confirmed: ["It is known to have happened.", "确知已经生效。"],
  not_applied: ["It is known not to have happened.", "确知没有生效。"],
  unknown: ["It may have happened: the answer was lost or unclear.", "可能已生效：答复丢失或含义不明。"],
});

export default function EffectsPage(): ReactNode {
  const reading = useReading("effects");
  const effects = reading.data?.effects ?? [];
  return (
    <Page title={titles.effects} about={t.about} reading={reading}>
      <UnknownEffects effects={effects.filter(({ state }) => state === "unknown")} />
      {effects.length === 0 && <Empty icon={Send} title={t.empty} hint={t.hint} />}
      <List title={t.others}>{rows(effects.filter(({ state }) => state !== "unknown"))}</List>
    </Page>
  );
}

export function UnknownEffects({ effects }: { effects: OutwardEffect[] }): ReactNode {
  return (
    <List title={t.unknown} about={t.doubt}>
      {rows(effects)}
    </List>
  );
}

function rows(effects: OutwardEffect[]): ReactNode {
  return effects.map((effect) => <EffectRow key={effect.operation} effect={effect} />);
}

function EffectRow({ effect }: { effect: OutwardEffect }): ReactNode {
  const { operation, run, tool, subject, state, settled_by, can_look_up } = effect;
  const [asked, setAsked] = useState(false);
  const settle = (applied: boolean): Command => ({ settle_effect: { operation, applied } });
  return (
    <Item
      title={
        <>
          {tool} <span className="mono">{subject}</span>
        </>
      }
      marks={states[state]}
      notes={smallPrint(
        <When t={effect.t} />,
        meanings[state],
        settled_by && (settled_by === "person" ? t.byHand : t.byLookUp),
        toRun(run),
      )}
      actions={
        state === "unknown" ? (
          <>
            {can_look_up && (
              <CommandButton
                label={t.lookUp}
                command={{ look_up_effect: { operation } }}
                onDone={() => setAsked(true)}
              />
            )}
            <CommandButton label={t.applied} command={settle(true)} />
            <CommandButton label={t.notApplied} command={settle(false)} />
          </>
        ) : (
          settled_by && (
            <ConfirmButton
              command={settle(state !== "confirmed")}
              label={words.correct}
              consequence={state === "confirmed" ? t.toNotApplied : t.toApplied}
            />
          )
        )
      }
    >
      {effect.reason && <p className="small">{effect.reason}</p>}
      {asked && state === "unknown" && <Callout role="status" text={t.asked} />}
    </Item>
  );
}
