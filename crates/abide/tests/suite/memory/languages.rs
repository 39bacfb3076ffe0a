//! Each search by words, in many languages.

use super::*;

/// A memory, and other forms of its words.
const TOLD: [(&str, &str); 22] = [
    ("We bought two ladders for the children.", "buying ladder child"),
    ("Die Schlüssel liegen beim Zahnarzttermin in den Häusern.", "Haus Termin schluesseln Zahnarzt"),
    ("Les chevaux mangent près des écoles.", "cheval manger ecole"),
    ("Compramos canciones para los niños.", "comprar canción niño"),
    ("As janelas foram pintadas ontem.", "janela pintar"),
    ("I gatti dormivano sui divani.", "gatto dormire divano"),
    ("De fietsen staan bij de ziektekostenverzekering.", "fiets verzekeringen"),
    ("Kirjat ovat laatikoissa.", "kirja laatikko"),
    ("Arabalarımız İzmir'de bekliyor.", "araba izmir"),
    ("Zgubiłem książkę w Łodzi.", "książka lodzi"),
    ("Мы купили собаке новые игрушки.", "собака игрушка купить"),
    ("Вона живе біля вокзалів.", "вокзал"),
    ("Οι σκύλοι τρέχουν στους κήπους.", "σκύλος ΚΗΠΟΣ"),
    ("ذهبتُ إلى المستشفى بالسيارات", "سيارة مستشفى"),
    ("הספרים נמצאים במכונית", "ספר מכוניות"),
    ("लड़कों ने किताबें खरीदीं", "लड़का किताब"),
    ("학교에서 강아지를 만났어요", "학교는 강아지가 만나다"),
    ("昨日ラーメンを食べました", "食べる らーめん ﾗｰﾒﾝ"),
    ("我们明天去北京看长城", "长城 去北京的火车"),
    ("ฉันชอบการเดินทางกับแมวสีดำ", "เดินทาง แมว แมวของฉัน"),
    ("Tôi thích uống cà phê sữa", "phe UONG"),
    ("Adik sedang membaca majalah.", "baca dibaca"),
];

#[test]
fn a_memory_is_found_by_another_form_of_its_word() {
    let site = Site::new();
    let lines = TOLD.map(|(text, _)| json!({ "text": text }).to_string());
    site.ok(&["memory", "import", &saved(&site, "all.jsonl", lines.join("\n"))]);
    let first = |word: &str| site.query(json!({ "search": { "text": word } }))["hits"][0]["text"].clone();

    for (text, words) in TOLD {
        words.split(' ').for_each(|word| assert_eq!(first(word), text, "{word}"));
    }
}

#[test]
fn so_are_materials_conversations_runs_and_tools() {
    let site = Site::new();
    site.ok(&["material", "add", &saved(&site, "a.md", "Die Rechnungen der Handwerker")]);
    let run = site.say("Напомни про билеты, 会議室を予約しました");
    site.reply_of(&run);
    let guide = saved(&site, "tax/SKILL.md", "---\nname: tax\ndescription: Помогает с налогами.\n---\nBody.");
    site.ok(&["skill", "install", guide.trim_end_matches("/SKILL.md")]);

    assert_eq!(site.search("Rechnung", &["--in", "materials"])["hits"][0]["fragment"], 1);
    for words in ["билетов", "予約する"] {
        assert_has(&text(&site.search(words, &["--in", "conversations"])["hits"][0]["text"]), "билеты");
        assert_eq!(each(&site.query(json!({ "runs": { "search": words } }))["runs"], "run"), [&*run]);
    }
    assert_has(&site.reply(&call("describe", json!({ "search": "налогов" }))), "tax");
}

#[test]
fn forgetting_leaves_no_stem_and_no_part_of_a_word() {
    let site = Site::new();
    let id = site.ok(&["memory", "add", "Жирафами Quokkazüchtungen 麒麟 ยีราฟ", "--profile", "off"]);
    site.ok(&["memory", "add", "Tea at four."]);
    assert_eq!(site.found("жираф").len(), 1);

    site.ok(&["forget", &id]);

    for part in ["ираф", "quokka", "uchtung", "麒", "ราฟ"] {
        assert_eq!(files_with(&site.path, part), [""; 0].map(PathBuf::from), "{part}");
    }
}

#[test]
fn an_index_of_an_earlier_release_is_made_anew() {
    let mut site = Site::new();
    site.ok(&["memory", "add", "Мы купили собаку."]);
    let run = site.say("Где билеты?");
    site.reply_of(&run);

    site.kill();
    let earlier = "DROP TABLE passage_words; CREATE VIRTUAL TABLE passage_words USING fts5 (text, content = ''); UPDATE view_cursor SET layout = ''";
    rusqlite::Connection::open(site.path.join("abide.db")).unwrap().execute_batch(earlier).unwrap();
    site.host = site.home.serve();

    assert_eq!(site.found("собаки"), ["Мы купили собаку."]);
    assert_eq!(each(&site.query(json!({ "runs": { "search": "билетов" } }))["runs"], "run"), [run]);
}
