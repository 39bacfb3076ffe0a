//! Channels, and who is let in on them.

use testkit::telegram::{TOKEN, Telegram};

use super::*;

const OPENCLAW: &str = r#"{
  agents: { list: [{ id: 'main' }, { id: 'books' }] },
  bindings: [{ agentId: 'books', match: { channel: 'telegram', accountId: 'ledger' } }],
  commands: { ownerAllowFrom: ['telegram:111', 'slack:U0AAAAAAA1', 'slack:U0AAAAAAA2'] },
  channels: {
    defaults: { groupPolicy: 'allowlist' },
    Telegram: {
      botToken: '${MY_BOT}', // From .env.
      allowFrom: [111, 'tg:222', '@dana'],
      accounts: {
        'Night-Shift': { tokenFile: '/home/someone/.openclaw/night.txt', dmPolicy: 'allowlist', allowFrom: ['444'] },
        ledger: { botToken: '3:ledger-key-3' },
        old: { botToken: '4:old-key-4', enabled: false },
        vault: { botToken: { source: 'exec', id: 'bot' } },
        lost: { botToken: '${NOT_THERE}' },
      },
    },
    discord: { dm: { policy: 'open', allowFrom: ['*', 123456789012345679] } },
    slack: { botToken: 'xoxb-key-6', appToken: { source: 'env', id: 'APP' }, allowFrom: ['u0aaaaaaa1', '<@U0AAAAAAA2>', 'ursulamajor'] },
    matrix: { homeserver: 'https://matrix.example', userId: '@bot:matrix.example', password: 'matrix-key-8',
              dm: { policy: 'disabled', allowFrom: ['@me:matrix.example'] },
              accounts: { ops: { userId: '@ops:matrix.example', accessToken: 'syt_key-9' } } },
    signal: { account: '+15550001111', allowFrom: ['+1 555 000 2222', 'uuid:123E4567-E89B-12D3-A456-426614174000'] },
    whatsapp: { allowFrom: ['+15550002222'] },
    imessage: { enabled: true },
  },
}"#;
const OPENCLAW_FILES: &[(&str, &str)] = &[
    ("openclaw.json", OPENCLAW),
    (
        ".env",
        "# Bots\n\nexport MY_BOT=\"1:main-key-1\"\nDISCORD_BOT_TOKEN='discord-key-5'\nAPP=xapp-key-7 # Slack\n",
    ),
    ("night.txt", "2:night-key-2\n"),
    ("credentials/telegram-allowFrom.json", r#"{"version": 1, "allowFrom": ["333"]}"#),
    ("credentials/telegram-night-shift-allowFrom.json", r#"{"version": 1, "allowFrom": ["555"]}"#),
    ("workspace/SOUL.md", "The night bot is 2:night-key-2.\n"),
];
const HERMES: &[(&str, &str)] = &[
    (
        ".env",
        "# Chats

export TELEGRAM_BOT_TOKEN=\"1:main-key-1\"
TELEGRAM_ALLOWED_USERS=111 # me
DISCORD_BOT_TOKEN='discord-key-2'
SLACK_BOT_TOKEN=xoxb-key-3
SLACK_APP_TOKEN=xapp-key-4
SLACK_ALLOWED_USERS=U0AAAAAAA1
SLACK_ALLOW_ALL_USERS=True
MATRIX_HOMESERVER=https://matrix.example
MATRIX_USER_ID=@bot:matrix.example
MATRIX_PASSWORD=matrix-key-5
MATRIX_ALLOWED_USERS=@me:matrix.example
EMAIL_ADDRESS=agent@mail.example
EMAIL_PASSWORD=\"mail key-6\"
EMAIL_IMAP_HOST=imap.mail.example
EMAIL_SMTP_HOST=smtp.mail.example
EMAIL_ALLOWED_USERS=\"Me@Mail.example, a_b@mail.example,\"
WHATSAPP_ENABLED=true
WHATSAPP_CLOUD_PHONE_NUMBER_ID=100200300400500
WHATSAPP_CLOUD_ACCESS_TOKEN=EAA-key-7
WHATSAPP_CLOUD_APP_SECRET=app-key-8
WHATSAPP_CLOUD_VERIFY_TOKEN=verify-key-9
WHATSAPP_CLOUD_ALLOWED_USERS=+15550002222
MATTERMOST_TOKEN=matter-key-10
",
    ),
    (
        "config.yaml",
        "gateway:
  platforms:
    discord:
      extra:
        allow_from: [123456789012345678, '223456789012345678']
        allow_admin_from: ['223456789012345678']
platforms:
  signal: {enabled: true, extra: {account: +15550001111}}
",
    ),
    ("platforms/pairing/matrix-approved.json", r#"{"@dana:matrix.example": {"user_name": "Dana"}}"#),
];

impl Move {
    fn channels(&self) -> Value {
        self.home.query(json!("channels"))["channels"].take()
    }

    #[track_caller]
    fn channel(&self, name: &str) -> Value {
        self.channels().as_array().unwrap().iter().find(|it| it["name"] == name).unwrap().clone()
    }

    /// The owner's accounts and the guests', each as `CHANNEL ID`.
    fn paired(&self) -> [Vec<String>; 2] {
        let mut all = [Vec::new(), Vec::new()];
        for person in self.home.query(json!("people"))["people"].as_array().unwrap() {
            let accounts = person["accounts"].as_array().unwrap();
            assert!(person["id"].is_null() || accounts.len() <= 1, "{person}");
            let shown =
                |it: &Value| ["channel", "account"].map(|field| it[field].as_str().unwrap()).join(" ");
            all[usize::from(!person["id"].is_null())].extend(accounts.iter().map(shown));
        }
        all.iter_mut().for_each(|accounts| accounts.sort());
        all
    }
}

/// As a program saves them, and as an editor on Windows does.
fn both_ways(program: &'static str, files: &[(&str, &str)]) -> [Move; 2] {
    let edited = Move::of(program, &[]);
    files
        .iter()
        .for_each(|(path, text)| edited.put(path, &format!("\u{feff}{}", text.replace('\n', "\r\n"))));
    [Move::of(program, files), edited]
}

#[test]
fn the_channels_of_openclaw_come_over_paused() {
    for it in both_ways("openclaw", OPENCLAW_FILES) {
        let report = it.import(&[]);

        let channels = it.channels();
        assert_eq!(
            texts(&channels, "name"),
            ["discord", "matrix", "signal", "slack", "telegram", "telegramnightshift"]
        );
        assert!(channels.as_array().unwrap().iter().all(|channel| channel["paused"] == true));
        assert_eq!(
            it.channel("matrix")["settings"],
            json!({ "url": "https://matrix.example", "user": "@bot:matrix.example" })
        );
        let [own, guests] = it.paired();
        assert_eq!(own, ["telegram 111"]);
        assert_eq!(
            guests,
            [
                "discord 123456789012345679",
                "signal +15550002222",
                "signal 123e4567-e89b-12d3-a456-426614174000",
                "slack U0AAAAAAA1",
                "slack U0AAAAAAA2",
                "telegram 222",
                "telegram 333",
                "telegramnightshift 444",
            ]
        );
        report.says("new", "telegram", "111 speaks as you. Guests: 222, 333.");
        report.says("new", "slack", "If one is you, allow that account");
        report.says("new", "matrix", "Nobody is let in");
        for (name, why) in [
            ("@dana on telegram", "not an account's id"),
            ("ursulamajor on slack", "Pair the account with a code"),
            ("everyone on discord", "lets nobody in"),
            ("telegramledger", "an agent named books"),
            ("telegramold", "turned off"),
            ("telegramvault", "a command supplies it"),
            ("telegramlost", "NOT_THERE is not in .env"),
            ("matrixops", "Password"),
            ("whatsapp", "linked phone"),
            ("imessage", "no channel for this service"),
        ] {
            report.says("left", name, why);
        }
        assert!(it.instructions(0)[0].contains("[secret CHANNEL_TELEGRAMNIGHTSHIFT]"));
    }
}

#[test]
fn the_channels_of_hermes_come_over_paused() {
    for it in both_ways("hermes", HERMES) {
        let report = it.import(&[]);

        let channels = it.channels();
        assert_eq!(
            texts(&channels, "name"),
            ["discord", "email", "matrix", "signal", "slack", "telegram", "whatsapp"]
        );
        assert!(channels.as_array().unwrap().iter().all(|channel| channel["paused"] == true));
        assert_eq!(
            it.channel("email")["settings"],
            json!({ "address": "agent@mail.example", "imap": "imap.mail.example:993", "smtp": "smtp.mail.example:587" })
        );
        let journal = it.home.path.join("signal.journal");
        assert_eq!(it.channel("signal")["settings"], json!({ "number": "+15550001111", "journal": journal }));
        report.says("new", "signal", journal.to_str().unwrap());
        let [own, guests] = it.paired();
        assert_eq!(own, ["discord 223456789012345678", "telegram 111", "whatsapp 15550002222"]);
        assert_eq!(
            guests,
            [
                "discord 123456789012345678",
                "email a_b@mail.example",
                "email me@mail.example",
                "matrix @dana:matrix.example",
                "matrix @me:matrix.example",
                "slack U0AAAAAAA1",
            ]
        );
        report.says("new", "whatsapp", "/hooks/channels/whatsapp");
        report.says("left", "everyone on slack", "lets nobody in");
        report.says("left", "whatsapp bridge", "linked phone");
        report.says("left", "mattermost", "no channel for this service");
    }
}

#[test]
fn the_plan_shows_it_all_and_no_token_is_printed_or_stored_plainly() {
    for (program, files) in [("openclaw", OPENCLAW_FILES), ("hermes", HERMES)] {
        let it = Move::of(program, files);

        let plan = it.home.run(&it.args(&[]));
        let as_json = it.home.run(&it.args(&["--json"]));
        assert!(!it.home.path.exists());
        let done = it.home.run(&it.args(&["--yes"]));

        for outcome in [&plan, &done] {
            assert!(outcome.code == Some(0) && outcome.stdout.contains("111 speaks as you"), "{outcome:?}");
            for step in [" first, or the two will compete", "\n  abide channel start telegram\n"] {
                assert!(outcome.stderr.contains(step), "{outcome:?}");
            }
        }
        let stored =
            contents(&it.home.path).into_values().map(|it| String::from_utf8_lossy(&it).into_owned());
        for text in stored.chain([plan, as_json, done].map(|outcome| format!("{outcome:?}"))) {
            assert!((1..10).all(|number| !text.contains(&format!("key-{number}"))), "{text:.2000}");
        }
    }
}

#[test]
fn a_channel_makes_no_request_until_it_is_started() {
    let (model, telegram) = (model::obedient(), Telegram::start());
    let config =
        format!("platforms:\n  telegram:\n    extra:\n      base_url: {}/bot\n", telegram.server.origin);
    let env = format!("TELEGRAM_BOT_TOKEN={TOKEN}\nTELEGRAM_ALLOWED_USERS=111\n");
    let it = Move::into(crate::home(&model), "hermes", &[("config.yaml", &config), (".env", &env)]);
    telegram.say(999, "From a stranger");
    telegram.say(111, "From the owner");
    let host = it.home.serve();

    it.import(&[]);
    it.home.ask("Before a restart");
    drop(host);
    let _host = it.home.serve();
    it.home.ask("After it");

    assert_eq!((telegram.server.count(), &it.channel("telegram")["health"]), (0, &Value::Null));
    it.home.ok(&["channel", "start", "telegram"]);
    let heard = model.until(|all| all.iter().any(|request| request.text().contains("From the owner")));
    assert!(heard.iter().all(|request| !request.text().contains("From a stranger")));
    assert_eq!(telegram.sent(0).chat, 111);
}

#[test]
fn a_second_import_changes_nothing_that_the_owner_has_set_since() {
    let it = Move::of("hermes", HERMES);
    it.import(&[]);
    it.home.ok(&["channel", "unpair", "telegram", "111"]);
    it.home.ok(&["channel", "allow", "email", "me@mail.example"]);
    it.put(".env", &HERMES[0].1.replace("main-key-1", "next-key-1"));
    let state = || (it.channels(), it.paired(), it.home.query(json!("secrets")));
    let before = state();

    let again = it.import(&[]);

    assert_eq!((state(), again.items("new").count()), (before, 0));
    again.says("here", "telegram", "keeps the settings");
}

#[test]
fn a_channel_or_a_secret_of_the_home_is_not_replaced() {
    let it = Move::of("hermes", HERMES);
    it.home.pipe(&["channel", "add", "telegram"], "9:my-own-key");
    it.home.pipe(&["secret", "set", "channel_slack_app_token"], "my-own-key-2");
    let before = it.channel("telegram");

    let report = it.import(&[]);

    assert_eq!(it.channel("telegram"), before);
    report.says("left", "slack", "would replace the secret CHANNEL_SLACK_APP_TOKEN");
}

#[test]
fn an_only_account_is_a_guest_if_it_may_be_someone_elses() {
    let bots = "{ channels: { telegram: { accounts: {
        mine: { botToken: '1:main-key-1', allowFrom: [111] }, mum: { botToken: '2:mum-key-2', allowFrom: [222] } } } } }";
    let named = "{ channels: { telegram: { botToken: '1:main-key-1', allowFrom: ['@me', 222] } } }";
    let routed = "{ channels: { telegram: { botToken: '1:main-key-1', allowFrom: [222] } },
        bindings: [{ agentId: 'kids', match: { channel: 'telegram', peer: { kind: 'direct', id: '222' } } }] }";
    let anywhere = "TELEGRAM_BOT_TOKEN=1:main-key-1\nGATEWAY_ALLOWED_USERS=222,U0AAAAAAA1";
    let homes = [bots, named, routed].map(|config| Move::of("openclaw", &[("openclaw.json", config)]));
    for it in homes.into_iter().chain([Move::of("hermes", &[("config.yaml", ""), (".env", anywhere)])]) {
        it.import(&[]);

        let [own, guests] = it.paired();
        assert!(own.is_empty() && guests.last().unwrap().ends_with(" 222"), "{own:?} {guests:?}");
    }
}

#[test]
fn a_bot_goes_with_its_agent_and_with_those_that_the_database_has_paired() {
    let it = Move::of("openclaw", OPENCLAW_FILES);
    it.put("state/openclaw.sqlite", "");
    let rows = "CREATE TABLE channel_pairing_allow_entries (channel_key, account_id, entry);
        INSERT INTO channel_pairing_allow_entries VALUES ('telegram', 'ledger', '777'), ('telegram', 'default', '888');";
    rusqlite::Connection::open(it.folder.join("state/openclaw.sqlite")).unwrap().execute_batch(rows).unwrap();

    it.import(&["--agent", "books"]).says("left", "telegram", "an agent named main");

    assert_eq!(texts(&it.channels(), "agent"), ["books"]);
    assert_eq!(it.paired(), [vec!["telegramledger 111"], vec!["telegramledger 222", "telegramledger 777"]]);
}

#[test]
fn a_profile_has_bots_of_its_own_and_a_refused_one_keeps_no_other_out() {
    let env = "TELEGRAM_BOT_TOKEN=your-token-goes-here\nTELEGRAM_ALLOWED_USERS=111\nDISCORD_BOT_TOKEN=discord-key-2";
    let mut it = Move::of("hermes", &[("profiles/work/config.yaml", ""), ("profiles/work/.env", env)]);
    it.folder.push("profiles/work");

    let outcome = it.home.run(&it.args(&["--yes", "--json"]));

    Report(outcome.json()).says("failed", "telegramwork", "not a bot's token");
    assert_eq!((outcome.code, texts(&it.channels(), "name")), (Some(1), vec!["discordwork".into()]));
}
