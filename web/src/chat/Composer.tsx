import { ArrowUp, ImagePlus, Mic, Square } from "lucide-react";
import { useEffect, useEffectEvent, useRef, useState, type ReactNode } from "react";
import { useLocation } from "wouter";
import { base64In } from "../content/dataUrl";
import { mentioned, without } from "../content/mentions";
import { Problem } from "../design/feedback";
import { CommandButton } from "../design/forms";
import { messages } from "../i18n/messages";
import { words } from "../i18n/vocabulary";
import type { Member } from "../team/minds";
import { Dictation } from "../voice/Dictation";
import { Unset, useUnset } from "../voice/Unset";
import { variant } from "../wire/host";
import { useCommand } from "../wire/readings";
import type { ConversationId, RunId, RunSummary } from "../wire/schema";
import { Attachments } from "./Attachments";
import { IMAGE_TYPES, readImage, withImage } from "./images";
import { BLANK, useUnsent } from "./unsent";

const t = messages({
  message: ["Message", "消息"],
  write: ["Write a message…", "输入消息…"],
  steerHint: ["Steer this run…", "引导此运行…"],
  answerHint: ["Write your answer…", "输入你的回答…"],
  answer: ["Answer", "回答"],
  attach: ["Attach images", "添加图片"],
  record: ["Record a message", "录制语音"],
  send: ["Send", "发送"],
  steer: ["Steer", "引导"],
});

export function Composer({
  conversation,
  member,
  active,
  onSent,
  children,
}: {
  conversation?: ConversationId;
  /** Who reads the message. */
  member?: Member;
  active?: RunSummary;
  onSent(run: RunId): void;
  /** Shown above the box. */
  children?: ReactNode;
}): ReactNode {
  const [, navigate] = useLocation();
  const [unsent, change] = useUnsent(conversation);
  const [refusal, setRefusal] = useState<Error | null>(null);
  const [voice, setVoice] = useState<"dictating" | "unset">();
  const deaf = useUnset("model.transcription", member);
  const picker = useRef<HTMLInputElement>(null);
  const sending = useCommand();
  const { text, images, sources } = unsent;
  const keyboard = matchMedia("(pointer: fine), (pointer: none)").matches;
  const asked = active?.held === "message" && !active.waiting;
  const ready = (text.trim() !== "" || images.length > 0) && !sending.isPending && voice !== "dictating";

  async function attach(files: File[]): Promise<void> {
    const refused: string[] = [];
    for (const file of files) {
      await readImage(file)
        .then((image) => change((now) => ({ images: withImage(now.images, image) })))
        .catch((error: Error) => refused.push(`${file.name}: ${error.message}`));
    }
    setRefusal(refused.length ? new Error(refused.join("\n")) : null);
  }

  // A file that is dropped beside the box would otherwise replace the page.
  const dragged = useEffectEvent((event: DragEvent) => {
    if (!event.dataTransfer?.types.includes("Files")) return;
    event.preventDefault();
    if (event.type === "drop") void attach([...event.dataTransfer.files]);
  });
  useEffect(() => {
    const shown = new AbortController();
    for (const type of ["dragover", "drop"] as const)
      addEventListener(type, (event) => dragged(event), { signal: shown.signal });
    return () => shown.abort();
  }, []);

  function transcribed(transcript?: string): void {
    setVoice(undefined);
    if (!transcript) return;
    change((now) => ({
      text: [now.text.trimEnd(), without(transcript, "transcript of")].filter(Boolean).join(" "),
      sources: [...now.sources, ...mentioned(transcript, "transcript of")],
    }));
  }

  function send(): void {
    if (!ready) return;
    setRefusal(null);
    sending.mutate(
      {
        say: {
          text: [text, ...sources.map((source) => `[transcript of ${source}]`)].join("\n"),
          images: images.map(({ url }) => base64In(url)),
          ...(conversation ? { conversation } : { agent: member?.key }),
        },
      },
      {
        onSuccess(answer) {
          const started = variant(answer, "started")!;
          change(() => BLANK);
          onSent(started.run);
          document.querySelector(".thread")?.scrollTo(0, 0);
          if (!conversation) navigate(`/chat/${started.conversation}`);
        },
      },
    );
  }

  return (
    <div className="composer stack tight">
      {children}
      <Problem error={refusal ?? sending.error} />
      {voice === "unset" && <Unset setting="model.transcription" onClose={() => setVoice(undefined)} />}
      {voice === "dictating" && <Dictation agent={member?.key} onDone={transcribed} />}
      <Attachments unsent={unsent} model={member?.model} onChange={(left) => change(() => left)} />
      <div className="row box">
        <button
          className="quiet"
          aria-label={t.attach}
          title={t.attach}
          onClick={() => picker.current?.click()}
        >
          <ImagePlus />
        </button>
        <input
          ref={picker}
          type="file"
          accept={IMAGE_TYPES.join()}
          multiple
          hidden
          onChange={({ target }) => {
            void attach([...(target.files ?? [])]);
            target.value = "";
          }}
        />
        <button
          className="quiet"
          aria-label={t.record}
          title={t.record}
          disabled={voice === "dictating"}
          onClick={() => setVoice(deaf ? "unset" : "dictating")}
        >
          <Mic />
        </button>
        <textarea
          className="grow"
          rows={1}
          autoFocus={keyboard}
          aria-label={t.message}
          placeholder={asked ? t.answerHint : active ? t.steerHint : t.write}
          value={text}
          readOnly={sending.isPending}
          onChange={({ target }) => change(() => ({ text: target.value }))}
          onPaste={(event) => {
            // Office programs put a picture of the copied text beside the text itself.
            const { files, types } = event.clipboardData;
            if (files.length === 0 || types.includes("text/rtf")) return;
            event.preventDefault();
            void attach([...files]);
          }}
          onKeyDown={(event) => {
            // An input method uses Enter to choose its text; Safari reports that only by the key code.
            if (
              event.key !== "Enter" ||
              event.shiftKey ||
              !keyboard ||
              event.nativeEvent.isComposing ||
              event.keyCode === 229
            )
              return;
            event.preventDefault();
            send();
          }}
        />
        {active && (
          <CommandButton
            className="danger"
            command={{ control: { target: { run: active.run }, action: "abort" } }}
          >
            <Square />
            {words.stop}
          </CommandButton>
        )}
        <button className="primary" disabled={!ready} onClick={send}>
          <ArrowUp />
          {asked ? t.answer : active ? t.steer : t.send}
        </button>
      </div>
    </div>
  );
}
