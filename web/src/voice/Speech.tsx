import { Square, Volume2, VolumeX } from "lucide-react";
import { useEffect, useState, type ReactNode } from "react";
import { assetUrl, mentioned } from "../content/mentions";
import { Button } from "../design/buttons";
import { StopButton } from "../design/commands";
import { Problem, Spinner } from "../design/feedback";
import { messages } from "../i18n/messages";
import { tell } from "../wire/host";
import type { RunId } from "../wire/schema";
import { useRounds } from "../wire/useRounds";
import "./voice.css";

const t = messages({
  speech: ["Speech", "语音"],
  speaking: ["Speaking", "正在朗读"],
  waiting: ["Making the speech…", "正在合成语音…"],
  stopped: ["Playback is stopped. The speech is still being made.", "播放已停止，语音仍在合成。"],
  stop: ["Stop playback", "停止播放"],
  cancel: ["Cancel the speech", "取消合成"],
  unplayable: (why: string) => [`The browser did not play the speech: ${why}`, `浏览器未能播放语音：${why}`],
});

/** Plays the pieces of one run in order, as they come. Key it by `run`, so that no piece outlives its reply. */
export function Speech({ run }: { run: RunId }): ReactNode {
  const { data: rounds, error, refetch } = useRounds(run);
  const [piece, setPiece] = useState(1);
  const [stopped, setStopped] = useState(false);
  const [failure, setFailure] = useState<Error | null>(null);
  const turn = rounds?.turns.get(piece);
  const operation = turn?.operation;
  const locator = stopped || failure ? undefined : mentioned(turn?.said ?? "", "audio")[0];

  useEffect(() => {
    if (!locator || !operation) return;
    const audio = new Audio(assetUrl(locator));
    const listening = new AbortController();
    const fail = (why = ""): void => {
      if (!listening.signal.aborted) setFailure(new Error(t.unplayable(why)));
    };
    audio.addEventListener("ended", () => setPiece(piece + 1), { signal: listening.signal });
    audio.addEventListener("error", () => fail(audio.error?.message));
    audio.play().catch((error: Error) => fail(error.message));
    return () => {
      listening.abort();
      audio.pause();
      const ms = Math.round(audio.currentTime * 1000);
      if (ms > 0 || audio.ended) tell({ played: { operation, ms, whole: audio.ended } }).catch(setFailure);
    };
  }, [locator, operation, piece]);

  const closing = rounds?.closing;
  const failed = closing?.completion === "failed" || closing?.completion === "limit";
  return (
    <>
      <Problem error={error} retry={refetch} />
      <Problem error={failure} retry={() => setFailure(null)} />
      {failed && <Problem error={new Error(closing.reason ?? closing.completion)} />}
      {(locator || !closing) && (
        <section className="row wrap voice" aria-label={t.speech}>
          {locator ? <Volume2 /> : stopped ? <VolumeX /> : <Spinner />}
          <span className="lead" role="status">
            {locator ? t.speaking : stopped ? t.stopped : t.waiting}
          </span>
          {!stopped && <Button icon={Square} label={t.stop} onClick={() => setStopped(true)} />}
          {!closing && <StopButton run={run} label={t.cancel} />}
        </section>
      )}
    </>
  );
}
