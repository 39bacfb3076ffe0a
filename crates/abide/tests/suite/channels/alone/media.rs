use capabilities::channels::{File, FileKind};
use kernel::channel::Heard;
use testkit::media::{png, recording};
use testkit::telegram::{TOKEN, Telegram, attach, message};

use super::hearing::Listener;
use super::{link, outgoing, send};
use crate::channels::DANA;

#[test]
fn an_attachment_says_whether_it_is_an_image_or_a_voice() {
    let telegram = Telegram::start();
    let (image, audio) = (png(640, 480), recording("opus", "hello"));
    telegram.show(DANA, "Look", &image);
    telegram.speak(DANA, &audio);
    for (field, media_type) in
        [("document", "image/png"), ("document", "image/svg+xml"), ("audio", "audio/mpeg")]
    {
        let mut file = telegram.file("file", &image);
        file["mime_type"] = media_type.into();
        telegram.post(attach(message(DANA, DANA, ""), field, file));
    }
    let listener = Listener::start(&telegram, 0);

    for (text, name, bytes, kind) in [
        ("Look", "photo.jpg", &image, FileKind::Image),
        ("", "voice.ogg", &audio, FileKind::Voice),
        ("", "file", &image, FileKind::Image),
        ("", "file", &image, FileKind::Document),
        ("", "file", &image, FileKind::Document),
    ] {
        let (incoming, file) = listener.next();
        let expected = File { name: name.into(), bytes: bytes.clone(), kind };
        assert_eq!((incoming.body, file), (Heard::Text(text.into()), Some(expected)));
    }
}

#[test]
fn speech_goes_as_a_voice_message_where_telegram_can_play_it() {
    let telegram = Telegram::start();
    telegram.say(DANA, "hi");
    let speak = |format, text: &str| {
        let file = File { name: "reply".into(), bytes: recording(format, "Done"), kind: FileKind::Voice };
        send("telegram", &link(&telegram.server.origin, TOKEN), &outgoing(text), Some(file)).unwrap();
    };
    let long = "x".repeat(1025);

    speak("opus", "**Done**");
    speak("mp3", &long);
    speak("wav", "");

    let sent = telegram.state().sent.clone();
    let sent: Vec<_> = sent.iter().map(|it| (&*it.text, it.voice.clone(), it.document.is_some())).collect();
    let expected = [
        ("Done", Some(recording("opus", "Done")), false),
        ("", Some(recording("mp3", "Done")), false),
        (&*long, None, false),
        ("", None, true),
    ];
    assert_eq!(sent, expected);
}
