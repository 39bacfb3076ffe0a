import { useMutation } from "@tanstack/react-query";
import { ArrowUp, Mic, Paperclip } from "lucide-react";
import { useState, type KeyboardEvent, type ReactNode } from "react";
import { base64In } from "../content/dataUrl";
import { mentioned, without } from "../content/mentions";
import { Button, IconButton } from "../design/buttons";
import { StopButton } from "../design/commands";
import { Problem, Spinner } from "../design/feedback";
import { FilePicker } from "../files/FilePicker";
import { upload } from "../files/place";
import { messages } from "../i18n/messages";
import { words } from "../i18n/vocabulary";
import { replyGiven } from "../runs/held";
import type { Member } from "../team/minds";
import { awaitReply } from "../voice/aloud";
import { Dictation } from "../voice/Dictation";
import { Unset, useUnset } from "../voice/Unset";
import { tell, variant } from "../wire/host";
import { readAgain } from "../wire/readings";
import type { ConversationId, RunSummary } from "../wire/schema";
import { Attachments } from "./Attachments";
import { Holds } from "./Holds";
import { asImage } from "./images";
import { BLANK, useUnsent } from "./unsent";

const t = messages({
  message: ["Message", "消息"],
  write: ["Write a message…", "输入消息…"],
  queueHint: ["Add something. It is read after the current step…", "补充内容，将在当前步骤之后读取…"],
  answerHint: ["Write your answer…", "输入你的回答…"],
  attach: ["Attach files", "添加文件"],
  record: ["Record a message", "录制语音"],
  queue: ["Queue", "排队"],
  interrupt: ["Interrupt", "打断"],
  interruptAbout: ["Cuts the current step short, and sends this now", "中断当前步骤，立即发送这条消息"],
});

const hasKeyboard = (): boolean => matchMedia("(pointer: fine), (pointer: none)").matches;

/** The `onKeyDown` of a box that Enter sends. With no `send`, it submits the box's form. */
export function enterSends(
  send?: (event: KeyboardEvent) => void,
): (event: KeyboardEvent<HTMLTextAreaElement>) => void {
  return (event) => {
    // An input method uses Enter to choose its text; Safari reports that only by the key code.
    const composing = event.nativeEvent.isComposing || event.keyCode === 229;
    if (event.key !== "Enter" || event.shiftKey || composing || !hasKeyboard()) return;
    event.preventDefault();
    if (send) send(event);
    else event.currentTarget.form?.requestSubmit();
  };
}

export function Composer({
  member,
  model,
  latest,
  onSent,
  children,
}: {
  /** Who reads the message. */
  member?: Member;
  /** The conversation's own. */
  model?: string | null;
  /** The conversation's latest run. With none, the message begins a new one. */
  latest?: RunSummary;
  onSent(conversation: ConversationId): void;
  /** Shown above the box. */
  children?: ReactNode;
}): ReactNode {
  const [unsent, change] = useUnsent(latest?.conversation);
  const [voice, setVoice] = useState<"dictating" | "unset">();
  const deaf = useUnset("model.transcription", member);
  const { text, files, sources } = unsent;
  const active = latest && !latest.completion && replyGiven(latest) === undefined ? latest : undefined;
  const asked = active?.held === "message" && !active.waiting;

  const attaching = useMutation({
    async mutationFn(picked: File[]) {
      const images = files.map(({ image }) => image);
      for (const file of picked) {
        const image = await asImage(file, images);
        images.push(image);
        change((now) => ({ files: [...now.files, { file, image }] }));
      }
    },
  });

  const sending = useMutation({
    async mutationFn(interrupt: boolean) {
      const agent = latest ? undefined : member?.key;
      const lines = [text];
      for (const { file } of files)
        lines.push(
          variant(await upload({ run: latest?.run, agent }, file.name, file, "attach"), "attached")!.text,
        );
      const begun = !latest && model ? await tell({ set_conversation: { agent, model } }) : undefined;
      const conversation = latest?.conversation ?? variant(begun, "conversation")?.conversation;
      const said = [...lines, ...sources.map((source) => `[transcript of ${source}]`)]
        .filter(Boolean)
        .join("\n");
      const images = files.flatMap(({ image }) => (image ? base64In(image) : []));
      const started = variant(await tell({ say: { text: said, images, conversation, agent } }), "started")!;
      change(() => BLANK);
      if (interrupt && started.steered) await tell({ read_now: { run: started.run } });
      void readAgain();
      return started;
    },
  });
  const ready =
    (text.trim() !== "" || files.length > 0) &&
    !sending.isPending &&
    !attaching.isPending &&
    voice !== "dictating";

  function send(interrupt = false): void {
    if (ready)
      sending.mutate(interrupt, { onSuccess: (it) => (awaitReply(it.run), onSent(it.conversation)) });
  }

  function transcribed(transcript?: string): void {
    setVoice(undefined);
    if (!transcript) return;
    change((now) => ({
      text: [now.text.trimEnd(), without(transcript, "transcript of")].filter(Boolean).join(" "),
      sources: [...now.sources, ...mentioned(transcript, "transcript of")],
    }));
  }

  return (
    <div className="composer stack tight">
      {children}
      <Holds member={member} run={active?.run} />
      <Problem error={attaching.error ?? sending.error} />
      {voice === "unset" && <Unset setting="model.transcription" onClose={() => setVoice(undefined)} />}
      {voice === "dictating" && <Dictation agent={member?.key} onDone={transcribed} />}
      <Attachments unsent={unsent} model={model ?? member?.model} onChange={(left) => change(() => left)} />
      <div className="row wrap box">
        <textarea
          rows={1}
          autoFocus={hasKeyboard()}
          aria-label={t.message}
          placeholder={asked ? t.answerHint : active ? t.queueHint : t.write}
          value={text}
          readOnly={sending.isPending}
          onChange={({ target }) => change(() => ({ text: target.value }))}
          onPaste={(event) => {
            // Office programs put a picture of the copied text beside the text itself.
            const { files: pasted, types } = event.clipboardData;
            if (pasted.length === 0 || types.includes("text/rtf")) return;
            event.preventDefault();
            attaching.mutate([...pasted]);
          }}
          onKeyDown={enterSends((event) => send(event.ctrlKey || event.metaKey))}
        />
        <FilePicker
          multiple
          className="quiet"
          icon={Paperclip}
          label=""
          aria-label={t.attach}
          title={t.attach}
          onFiles={attaching.mutate}
        />
        <IconButton
          icon={Mic}
          label={t.record}
          disabled={voice === "dictating"}
          onClick={() => setVoice(deaf ? "unset" : "dictating")}
        />
        <span className="grow" />
        {active && <StopButton run={active.run} />}
        {active && !asked && ready && (
          <Button label={t.interrupt} title={t.interruptAbout} onClick={() => send(true)} />
        )}
        <button className="primary" disabled={!ready} onClick={() => send()}>
          {sending.isPending ? <Spinner /> : <ArrowUp />}
          {asked ? words.answer : active ? t.queue : words.send}
        </button>
      </div>
    </div>
  );
}
