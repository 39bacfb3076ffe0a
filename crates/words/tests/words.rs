use abide_words::{MARKS, dates, keys, required, spans, terms, without};
use jiff::civil::date;

/// What the best of a query's terms is worth in a text.
fn worth(query: &str, text: &str) -> f32 {
    let keys = keys(text);
    terms(query).iter().map(|term| keys.worth(term)).fold(0.0, f32::max)
}

#[test]
fn the_forms_of_a_word_find_each_other() {
    let families = [
        "running runs ran,child children,bought buying,party parties",
        "Haus Häuser Häusern,Straße STRASSE Straßen,Müller Mueller,Buch Bücher,kaufen kaufte,Katze Katzen,Arzt Ärzte",
        "cheval chevaux,manger mangeons mangé,école ecoles,œuf oeufs",
        "canción canciones,comer comimos comió,perro perros,luz luces",
        "livro livros,coração corações,comprar comprei",
        "gatto gatti,mangiare mangiato,amico amici",
        "fiets fietsen,huis huizen,boom bomen",
        "bil bilen bilarna,hund hundarna",
        "talo talossa taloissa,kirja kirjat kirjassa,koira koiran",
        "ház házak házban,kutya kutyák",
        "kitap kitaplar kitabı,İstanbul istanbulda ISTANBUL,araba arabamız",
        "książka książki książkę,Łódź lodz,kot koty kotem,samochód samochodu",
        "kniha knihy knihou,pes pes",
        "makan makanan dimakan,membaca baca",
        "собака собаки собакой собаку,подарок подарки,кошка кошек,ёлка елки,купил купить,дом дома домами,врач врачу,Москва Москве",
        "книжка книжки книжкою,місто міста",
        "βιβλίο βιβλία ΒΙΒΛΙΟΥ,σκύλος σκύλους",
        "كتاب الكتاب والكتاب كتب كِتَاب,سيارة السيارات سيارتي,مدرسة المدارس,أحمد احمد,طبيب الطبيب للطبيب,بيت البيوت,معلم المعلمون",
        "کتاب کتاب‌ها,خانه خانه‌های",
        "ספר הספרים בספר,מכונית המכוניות,כלב הכלבים",
        "किताब किताबें किताबों,लड़का लड़के लड़कों,घर घरों",
        "புத்தகம் புத்தகங்கள்,বাড়ি বাড়িতে,పుస్తకం పుస్తకాలు",
        "학교 학교에서 학교는,집 집에 집을,먹다 먹었어요 먹습니다,가다 갔어요 갑니다,마시다 마셨다,공부하다 공부했어요,고양이를 고양이가,만나다 만났어요",
        "食べる 食べました 食べたい,走る 走った,高い 高かった,ネコ ねこ ﾈｺ,ラーメン らーめん,たべる たべました,勉強する 勉強しています",
        "เดินทาง การเดินทาง,Việt viet,Đà da,ＡＢＣ abc",
    ];
    let mut missed = Vec::new();
    for family in families.iter().flat_map(|it| it.split(',')) {
        for (query, text) in family.split(' ').flat_map(|a| family.split(' ').map(move |b| (a, b))) {
            missed.extend((worth(query, text) < 0.3).then_some((query, text)));
        }
    }
    assert_eq!(missed, []);
}

#[test]
fn a_word_is_found_within_a_compound_or_a_text_without_spaces_and_the_reverse() {
    for (part, whole) in [
        ("Termin", "Zahnarzttermin"),
        ("Zahnarzt", "Zahnarzttermin"),
        ("Schlüssel", "Haustürschlüssel"),
        ("verzekering", "ziektekostenverzekering"),
        ("dent", "dentist"),
        ("猫", "我养了一只猫"),
        ("长城", "我们明天去北京看长城"),
        ("ゲーム", "コンピューターゲームが好き"),
        ("แมว", "ฉันมีแมวสีดำ"),
        ("보험", "자동차보험을"),
    ] {
        assert!(worth(part, whole) >= 0.45, "{part} in {whole}");
        assert!(worth(whole, part) > 0.0, "{whole} for {part}");
    }
    for (part, whole) in [
        ("Tür", "Haustüren"),
        ("Arzt", "Zahnarzttermin"),
        ("Versicherung", "Krankenversicherungskarte"),
        ("ยา", "กินยาแล้ว"),
    ] {
        assert!(worth(part, whole) >= 0.45, "{part} in {whole}");
    }
}

#[test]
fn another_word_is_not_found() {
    for (query, text) in [
        ("care", "The car is blue."),
        ("cat", "The catalogue has come."),
        ("北京", "京都的北边"),
        ("コーヒー", "コースを選ぶ"),
        ("食べました", "行きました"),
        ("학교에서", "회사에서"),
        ("Wo ist der Schlüssel?", "Der Hund ist alt."),
        ("Где моя собака?", "Моя кошка где-то."),
        ("item12", "item123"),
    ] {
        assert_eq!(worth(query, text), 0.0, "{query} in {text}");
    }
    assert_eq!(worth("my dog and men", "A dog."), 1.0);
}

#[test]
fn no_key_is_empty_or_holds_what_an_index_would_split_at() {
    let all =
        ('\0'..='\u{1ffff}').filter(|it| it.is_alphanumeric() && !('\u{3500}'..'\u{d700}').contains(it));
    for some in Vec::from_iter(all).chunks(5) {
        let text = format!(
            "{} {}",
            String::from_iter(some),
            String::from_iter(some.iter().flat_map(|it| [*it, ' ']))
        );
        let asked = [terms(&text), required(&text)]
            .concat()
            .into_iter()
            .flat_map(|it| it.probes)
            .flat_map(|it| it.keys);
        for key in keys(&text).iter().map(String::from).chain(asked.map(|it| it.text)) {
            let fits = |it: char| !it.is_ascii() || it.is_ascii_alphanumeric() || MARKS.contains(it);
            assert!(!key.is_empty() && key.chars().all(fits), "{key:?} of {text}");
        }
    }
}

#[test]
fn the_places_of_a_querys_words_are_told_in_characters() {
    assert_eq!(
        spans("Ёлки зелёные. The dogs ran, 去北京看长城", &terms("елка run 长城 北京")),
        [0..4, 23..26, 29..31, 32..34]
    );
}

#[test]
fn a_name_is_taken_out_with_its_genitive() {
    assert_eq!(without("Where is Zoë's dog, zoe?", &["zoe".into()]), "Where is  dog, ?");
}

#[test]
fn the_days_that_a_question_names_are_understood() {
    // A Wednesday.
    let days = |question: &str, southern| {
        let named = dates::named(question, date(2030, 7, 17), southern).filter(|it| it.is_sure);
        let days = named.iter().flat_map(|it| &it.days).take(2).map(|it| format!("{}..{}", it.start, it.end));
        days.collect::<Vec<_>>().join(" ")
    };
    for (questions, expected) in [
        (
            "What did I plant last spring?|letzten Frühling|la primavera pasada|прошлой весной|spring 2030",
            "2030-03-01..2030-06-01",
        ),
        ("last summer|in the summer of 2029|summer last year|去年夏天", "2029-06-01..2029-09-01"),
        ("last winter", "2029-12-01..2030-03-01"),
        ("yesterday|last night|gestern|昨天说了什么|last Tuesday", "2030-07-16..2030-07-17"),
        ("last week|la semaine dernière|先週|на прошлой неделе", "2030-07-08..2030-07-15"),
        ("last weekend", "2030-07-13..2030-07-15"),
        ("three days ago|vor 3 Tagen|il y a trois jours|hace tres días|3天前", "2030-07-14..2030-07-15"),
        ("last month|a month ago|last June|上个月", "2030-06-01..2030-07-01"),
        ("in the past 10 days", "2030-07-07..2030-07-18"),
        ("last year|in 2029", "2029-01-01..2030-01-01"),
        (
            "on 8 May, 2023|May 8th 2023|the 8th of May 2023|2023-05-08|2023-05-08T10:00|2023年5月8日",
            "2023-05-08..2023-05-09",
        ),
        ("the last week of May 2023|2023-05", "2023-05-01..2023-06-01"),
        ("in October", "2029-10-01..2029-11-01 2028-10-01..2028-11-01"),
        ("between 3 May and 9 May 2023", "2023-05-03..2023-05-10"),
        ("since March", "2030-03-01..2030-07-18"),
        (
            "May I ask?|Who is April?|her last name|the last day of school|What is on today?|Der Hund ist hier|31 February 2023",
            "",
        ),
    ] {
        questions.split('|').for_each(|question| assert_eq!(days(question, false), expected, "{question}"));
    }
    assert_eq!(days("last spring", true), "2029-09-01..2029-12-01");
}
