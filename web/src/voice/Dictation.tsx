import { Mic, Square } from "lucide-react";
import { useEffect, useEffectEvent, useState, type ReactNode } from "react";
import { base64In, dataUrl } from "../content/dataUrl";
import { Button } from "../design/buttons";
import { StopButton } from "../design/commands";
import { Callout, Problem, Spinner } from "../design/feedback";
import { messages } from "../i18n/messages";
import { words } from "../i18n/vocabulary";
import { variant } from "../wire/host";
import { useCommand } from "../wire/readings";
import type { RunId } from "../wire/schema";
import { useRounds } from "../wire/useRounds";
import { capture, type Capture } from "./capture";
import "./voice.css";

const t = messages({
  opening: ["Opening the microphone…", "正在打开麦克风…"],
  recording: ["Recording", "录音中"],
  stop: ["Stop recording", "停止录音"],
  discard: ["Discard", "丢弃"],
  transcribing: ["Transcribing…", "正在转写…"],
  cancel: ["Cancel the transcript", "取消转写"],
});

interface Ends {
  /** Called with the transcript, or with none if it was given up. */
  onDone(transcript?: string): void;
}

/** Records from the moment that it is shown, and has the recording transcribed. The microphone closes with it. */
export function Dictation({ agent, onDone }: { agent?: string } & Ends): ReactNode {
  const [live, setLive] = useState<Capture>();
  const [audio, setAudio] = useState<string>();
  const [error, setError] = useState<Error>();
  const sending = useCommand();
  const send = (audio: string): void => sending.mutate({ transcribe: { audio, agent } });
  const recorded = useEffectEvent((audio: string) => {
    setAudio(audio);
    send(audio);
  });
  useEffect(() => {
    let shown = true;
    const opening = capture();
    opening
      .then(async (opened) => {
        setLive(opened);
        const url = await dataUrl(await opened.recording);
        if (shown) recorded(base64In(url));
      })
      .catch(setError);
    return () => {
      shown = false;
      opening.then(({ stop }) => stop(), setError);
    };
  }, []);

  const failure = error ?? sending.error;
  const retry = audio ? (): void => send(audio) : undefined;
  const run = variant(sending.data, "started")?.run;
  if (failure) return <Failure reason={failure.message} retry={retry} onDone={onDone} />;
  if (run) return <Transcribing key={run} run={run} retry={retry} onDone={onDone} />;
  const capturing = live && audio === undefined;
  return (
    <div className="row wrap voice" role="status">
      {capturing ? <Mic className="live" /> : <Spinner />}
      <span className="grow nowrap">{capturing ? t.recording : live ? t.transcribing : t.opening}</span>
      {audio === undefined && <Button className="quiet" label={t.discard} onClick={() => onDone()} />}
      {capturing && <Button icon={Square} label={t.stop} onClick={live.stop} />}
    </div>
  );
}

function Transcribing({ run, retry, onDone }: { run: RunId; retry?(): void } & Ends): ReactNode {
  const { data, error, refetch } = useRounds(run);
  const closing = data?.closing;
  const over = closing?.completion === "done" || closing?.completion === "stopped";
  const finish = useEffectEvent(() => onDone(closing?.reply ?? undefined));
  useEffect(() => {
    if (over) finish();
  }, [over]);
  if (error) return <Problem error={error} retry={refetch} />;
  if (closing && !over)
    return <Failure reason={closing.reason ?? words.notDone} retry={retry} onDone={onDone} />;
  return (
    <div className="row wrap voice" role="status">
      <Spinner />
      <span className="grow nowrap">{t.transcribing}</span>
      <StopButton run={run} label={t.cancel} />
    </div>
  );
}

/** The recording is kept until the reader gives it up. */
function Failure({ reason, retry, onDone }: { reason: string; retry?(): void } & Ends): ReactNode {
  const action = (
    <>
      {retry && <Button label={words.retry} onClick={retry} />}
      <Button className="quiet" label={words.close} onClick={() => onDone()} />
    </>
  );
  return <Callout tone="bad" role="alert" text={reason} action={action} />;
}
