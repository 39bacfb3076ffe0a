//! The times that a question names, such as "last spring" or "on 8 May 2023".

use std::collections::HashMap;
use std::ops::Range;
use std::sync::LazyLock;

use jiff::civil::Date;
use jiff::{Span, ToSpan};

use crate::pieces::{folded, pieces};

/// "In May" is May of each of so many years.
const YEARS: i16 = 10;

#[derive(Debug, Clone, Copy, PartialEq)]
enum Unit {
    Day,
    Week,
    Weekend,
    Month,
    Year,
}

#[derive(Debug, Clone, Copy, PartialEq)]
enum Word {
    Number(i16),
    Year(i16),
    Month(i8),
    /// From Monday, which is 0.
    Weekday(i8),
    /// By its first month in the north.
    Season(i8),
    Unit(Unit),
    DaysBack(i16),
    Last,
    This,
    /// It comes before the number, as in "vor zwei Tagen".
    Ago,
    In,
    Between,
    Since,
    /// It tells of a time, and names none that has passed.
    Vague,
    When,
    Other,
}

/// English, German, French, Spanish, Portuguese, Italian and Russian, folded. Each entry has its meanings in order.
const MONTHS: &str = "january jan januar janvier enero janeiro gennaio январь января январе,\
    february feb februar fevrier febrero fevereiro febbraio февраль февраля феврале,march marz mars marzo marco март марта марте,\
    april apr avril abril aprile апрель апреля апреле,may mai mayo maio maggio маи мая мае,june jun juni juin junio junho giugno июнь июня июне,\
    july jul juli juillet julio julho luglio июль июля июле,august aug aout agosto август августа августе,\
    september sep sept septembre septiembre setembro settembre сентябрь сентября сентябре,\
    october oct oktober octobre octubre outubro ottobre октябрь октября октябре,november nov novembre noviembre novembro ноябрь ноября ноябре,\
    december dec dezember decembre diciembre dezembro dicembre декабрь декабря декабре";
const WEEKDAYS: &str = "monday montag lundi lunes lunedi понедельник,tuesday dienstag mardi martes martedi вторник,\
    wednesday mittwoch mercredi miercoles mercoledi среду,thursday donnerstag jeudi jueves giovedi четверг,\
    friday freitag vendredi viernes venerdi пятницу,saturday samstag samedi sabado sabato субботу,\
    sunday sonntag dimanche domingo domenica воскресенье";
const SEASONS: &str = "spring fruhling fruhjahr printemps primavera веснои,summer sommer ete verano verao летом,\
    autumn fall herbst automne otono outono autunno осенью,winter hiver invierno inverno зимои";
const NUMBERS: &str = "a an one einem einer un une una um uma,two couple zwei deux dos dois duas due два две,\
    three few drei trois tres tre три,four vier quatre cuatro quatro quattro четыре,five funf cinq cinco cinque пять,\
    six sechs seis sei шесть,seven,eight,nine,ten";
const OTHERS: [(Word, &str); 16] = [
    (Word::Unit(Unit::Day), "day days tag tagen jour jours dia dias giorni дня днеи"),
    (
        Word::Unit(Unit::Week),
        "week weeks woche wochen semaine semaines semana semanas settimana settimane неделе неделю недели",
    ),
    (Word::Unit(Unit::Weekend), "weekend wochenende выходные выходных"),
    (
        Word::Unit(Unit::Month),
        "month months monat monaten mois mes meses mese mesi месяц месяце месяца месяцев",
    ),
    (Word::Unit(Unit::Year), "year years jahr jahren annee ans ano anos anno anni год году года лет"),
    (Word::DaysBack(0), "today tonight heute aujourd hoy hoje oggi сегодня"),
    (Word::DaysBack(1), "yesterday gestern hier ayer ontem ieri вчера"),
    (Word::DaysBack(2), "vorgestern anteayer anteontem позавчера"),
    (
        Word::Last,
        "last past previous letzte letzten letztes letztem vergangene vergangenen dernier derniere pasado pasada passado passada \
         scorso scorsa прошлои прошлом прошлым прошлыи прошлую прошлые прошлых",
    ),
    (Word::This, "this diese diesen dieses diesem ce cet cette este esta questo questa этои этом этим"),
    (Word::Ago, "vor hace ha"),
    (Word::In, "in during of early late mid im en em nel в"),
    (Word::Between, "between zwischen entre между"),
    (Word::Since, "since seit depuis desde"),
    (Word::Vague, "tomorrow next recently"),
    (Word::When, "when wann quand cuando quando когда"),
];
/// Chinese and Japanese are put into those words first.
const IDEOGRAPHS: &str = "一昨日 vorgestern,前天 vorgestern,昨天 yesterday,昨日 yesterday,今天 today,今日 today,上周末 last weekend,\
    上周 last week,上个星期 last week,上星期 last week,先週 last week,这周 this week,本周 this week,今週 this week,上个月 last month,\
    先月 last month,这个月 this month,本月 this month,今月 this month,去年 last year,昨年 last year,今年 this year,\
    天前 days ago,日前 days ago,周前 weeks ago,週間前 weeks ago,个月前 months ago,ヶ月前 months ago,年前 years ago,\
    春天 spring,夏天 summer,秋天 autumn,冬天 winter,の春 spring,の夏 summer,の秋 autumn,の冬 winter,什么时候 when,いつ when,\
    十一月 in november,十二月 in december,一月 in january,二月 in february,三月 in march,四月 in april,五月 in may,六月 in june,\
    七月 in july,八月 in august,九月 in september,十月 in october";

fn meaning(word: &str) -> Word {
    static ALL: LazyLock<HashMap<&str, Word>> = LazyLock::new(|| {
        let each = |list: &'static str, make: fn(i8) -> Word| {
            list.split(',').zip(0..).map(move |(it, at)| (make(at), it))
        };
        let all = each(MONTHS, |at| Word::Month(at + 1))
            .chain(each(WEEKDAYS, Word::Weekday))
            .chain(each(SEASONS, |at| Word::Season(3 * at + 3)))
            .chain(each(NUMBERS, |at| Word::Number(i16::from(at) + 1)))
            .chain(OTHERS);
        all.flat_map(|(meaning, words)| words.split_whitespace().map(move |word| (word, meaning))).collect()
    });
    let digits = ["st", "nd", "rd", "th", "er"].iter().find_map(|it| word.strip_suffix(it)).unwrap_or(word);
    match digits.parse() {
        Ok(year @ 1970..=2199) => Word::Year(year),
        Ok(number @ 1..=366) => Word::Number(number),
        _ => ALL.get(word).copied().unwrap_or(Word::Other),
    }
}

fn read(text: &str) -> Vec<(Word, String)> {
    let mut text = text.to_lowercase();
    if !text.is_ascii() {
        for (from, to) in IDEOGRAPHS.split(',').filter_map(|it| it.split_once(' ')) {
            text = text.replace(from, &format!(" {to} "));
        }
    }
    let text = text.replace("day before yesterday", "vorgestern").replace("last night", "yesterday");
    let (all, mut words): (Vec<_>, Vec<(Word, String)>) = (pieces(&text).collect(), Vec::new());
    let is_german =
        all.iter().any(|it| ["ist", "ich", "der", "die", "das", "wir", "und"].contains(&it.text.as_str()));
    for piece in &all {
        let (word, before, after) = (folded(&piece.text), &text[..piece.span.start], &text[piece.span.end..]);
        let follows_year = matches!(words.last(), Some((Word::Year(_), _))) && before.ends_with(['-', '/']);
        // A time of day may follow a date with only a `T` between.
        let day =
            word.split_once('t').map(|(day, _)| day).filter(|day| day.len() == 2 && before.ends_with('-'));
        let meaning = match meaning(day.filter(|day| day.parse::<u8>().is_ok()).unwrap_or(&word)) {
            Word::Number(month @ 1..=12) if follows_year || after.starts_with('月') => {
                words.push((Word::In, String::new()));
                Word::Month(month as i8)
            }
            // The French for yesterday is the German for here.
            Word::DaysBack(1) if word == "hier" && is_german => Word::Other,
            _ if word.starts_with(['年', '月']) => continue,
            meaning => meaning,
        };
        words.push((meaning, word));
    }
    words
}

/// Whether a question is after a time.
pub fn asks_when(question: &str) -> bool {
    let words = read(question);
    let is_ideographic = question.contains("什么时候") || question.contains("いつ");
    let how_long = words.windows(2).any(|pair| pair[0].1 == "how" && pair[1].1 == "long");
    is_ideographic || how_long || words.first().is_some_and(|(word, _)| *word == Word::When)
}

/// Whether a text says when something was, or will be.
pub fn tells_when(text: &str) -> bool {
    use Word::*;
    read(text).iter().any(|(word, spelled)| match word {
        Year(_) | Weekday(_) | DaysBack(_) | Last | Since | Vague => true,
        Unit(unit) => *unit != self::Unit::Day,
        Month(_) => spelled != "may",
        _ => spelled == "ago",
    })
}

#[derive(Debug, Clone, PartialEq)]
pub struct Named {
    pub days: Vec<Range<Date>>,
    /// The words that name them, as [`crate::Term::word`] spells them.
    pub words: Vec<String>,
    /// Otherwise the words may mean something else: April is also a name, and "today" seldom asks what was said today.
    pub is_sure: bool,
}

fn lasting(start: Date, length: Span) -> Option<Range<Date>> {
    Some(start..start.checked_add(length).ok()?)
}

/// `southern` says that spring begins in September.
pub fn named(question: &str, today: Date, southern: bool) -> Option<Named> {
    let (mut words, spelled): (Vec<Word>, Vec<String>) = read(question).into_iter().unzip();
    for word in &mut words {
        if let (Word::Season(first), true) = (word, southern) {
            *first = (*first + 5) % 12 + 1;
        }
    }
    let mut reader = Reader { words: &words, spelled: &spelled, today, used: Vec::new(), is_sure: true };
    let mut days = reader.in_calendar();
    if days.is_empty() {
        days = (0..words.len()).filter_map(|at| reader.counted_back(at)).collect();
    }
    if days.is_empty() {
        days = reader.years();
    }
    let (first, last) = (days.iter().map(|it| it.start).min()?, days.iter().map(|it| it.end).max()?);
    let leads = |word| reader.used.iter().any(|at| words[at.saturating_sub(2)..*at].contains(&word));
    if days.len() == 2 && leads(Word::Between) {
        days = Vec::from_iter(Some(first..last));
    } else if days.len() == 1 && leads(Word::Since) {
        days[0].end = today.tomorrow().ok()?;
    }
    let words = reader.used.iter().map(|at| spelled[*at].clone()).collect();
    Some(Named { days, words, is_sure: reader.is_sure })
}

struct Reader<'a> {
    words: &'a [Word],
    spelled: &'a [String],
    today: Date,
    used: Vec<usize>,
    is_sure: bool,
}

impl Reader<'_> {
    fn near(&self, at: usize, offset: isize) -> Word {
        at.checked_add_signed(offset).and_then(|at| self.words.get(at)).copied().unwrap_or(Word::Other)
    }

    /// Some languages put "last" after the noun.
    fn has(&mut self, at: usize, word: Word) -> bool {
        let follows =
            |at: &usize| word == Word::Last && !["last", "past"].contains(&self.spelled[*at].as_str());
        let after = Some(at + 1).filter(|at| self.words.get(*at) == Some(&word)).filter(follows);
        let found = at.checked_sub(1).filter(|at| self.words[*at] == word).or(after);
        self.used.extend(found);
        found.is_some()
    }

    /// The year that is named nearest to a word, and of two as near the later.
    fn year_for(&mut self, at: usize) -> Option<i16> {
        let mut places: Vec<usize> = (0..self.words.len()).rev().collect();
        places.sort_by_key(|place| place.abs_diff(at));
        places.into_iter().find_map(|place| {
            let word = self.words[place];
            let year = match word {
                Word::Year(year) => year,
                Word::Unit(Unit::Year) if self.has(place, Word::Last) => self.today.year() - 1,
                Word::Unit(Unit::Year) if self.has(place, Word::This) => self.today.year(),
                _ => return None,
            };
            self.used.push(place);
            Some(year)
        })
    }

    /// The day of the month that is named at `at`: "8 May", "the 8th of May" or "May 8".
    fn day_for(&mut self, at: usize) -> Option<i8> {
        let is_of = at > 1 && ["of", "de"].contains(&self.spelled[at - 1].as_str());
        let places = [at.checked_sub(1 + usize::from(is_of)), Some(at + 1)];
        let (place, day) = places.into_iter().flatten().find_map(|place| match self.words.get(place)? {
            Word::Number(day @ 1..=31) if self.spelled[place].starts_with(char::is_numeric) => {
                Some((place, *day))
            }
            _ => None,
        })?;
        self.used.push(place);
        Some(day as i8)
    }

    /// Months, their days, and seasons.
    fn in_calendar(&mut self) -> Vec<Range<Date>> {
        let (mut all, mut sure) = (Vec::new(), false);
        for at in 0..self.words.len() {
            let (month, day, months) = match self.words[at] {
                Word::Month(month) => (month, self.day_for(at), 1),
                Word::Season(first) => (first, None, 3),
                _ => continue,
            };
            let of_year = |year| {
                let length = if day.is_some() { 1.day() } else { Span::new().months(months) };
                lasting(Date::new(year, month, day.unwrap_or(1)).ok()?, length)
            };
            let (today, is_led) =
                (self.today, [Word::In, Word::Since, Word::Between].contains(&self.near(at, -1)));
            let is_led =
                is_led || (self.near(at, -2) == Word::In && self.near(at, -1) == Word::Other && months == 3);
            let has_year = [-1, 1].iter().any(|offset| matches!(self.near(at, *offset), Word::Year(_)));
            let is_year_after =
                self.near(at, 2) == Word::Unit(Unit::Year) || self.near(at, -1) == Word::Unit(Unit::Year);
            let (is_last, is_this) = (!is_year_after && self.has(at, Word::Last), self.has(at, Word::This));
            let is_sure = is_led || has_year || is_year_after || is_last || is_this || day.is_some();
            if !is_sure
                && ["may", "fall", "ete", "mai", "mars", "marco", "jan"].contains(&self.spelled[at].as_str())
            {
                continue;
            }
            let mut past =
                (0..=YEARS).filter_map(|back| of_year(today.year() - back)).filter(|it| it.start <= today);
            match self.year_for(at) {
                // A year has the end of one winter and the start of the next.
                Some(year) => all.extend((year - i16::from(month + months > 13)..=year).filter_map(of_year)),
                None if is_last => all.extend(past.find(|it| it.end <= today)),
                None if is_this || self.near(at, -1) == Word::Since => all.extend(past.next()),
                None => all.extend(past),
            }
            self.used.push(at);
            sure |= is_sure;
        }
        self.is_sure = sure || all.is_empty();
        all
    }

    /// "Yesterday", "last week", "three months ago" and "the past ten days".
    fn counted_back(&mut self, at: usize) -> Option<Range<Date>> {
        let (today, weekday) = (self.today, self.today.weekday().to_monday_zero_offset());
        let back = |span: Span| today.checked_sub(span).ok();
        let days = match (self.words[at], self.near(at, -1)) {
            (Word::DaysBack(days), _) => {
                self.is_sure = days > 0;
                lasting(back(days.days())?, 1.day())
            }
            (Word::Weekday(day), _) if self.has(at, Word::Last) => {
                lasting(back(((weekday - day + 6) % 7 + 1).days())?, 1.day())
            }
            (Word::Unit(unit), Word::Number(count)) if self.near(at, -2) == Word::Last => {
                self.used.extend([at - 2, at - 1]);
                Some(back(length(unit, count))?..today.tomorrow().ok()?)
            }
            (Word::Unit(unit), before) if self.is_ago(at) => {
                let count = if let Word::Number(count) = before { count } else { 1 };
                self.used.extend((at.saturating_sub(1)..=at + 1).filter(|at| *at < self.words.len()));
                match (unit, back(length(unit, count))?) {
                    (Unit::Week, then) => lasting(then.checked_sub(4.days()).ok()?, 9.days()),
                    (unit, then) => around(unit, then),
                }
            }
            (Word::Unit(Unit::Day), _) => None,
            (Word::Unit(unit), _) if self.has(at, Word::Last) => {
                let is_rolling = at > 0 && self.spelled[at - 1] == "past" && unit != Unit::Weekend;
                let then = back(length(unit, 1))?;
                if is_rolling { Some(then..today.tomorrow().ok()?) } else { around(unit, then) }
            }
            (Word::Unit(unit), _) if self.has(at, Word::This) => around(unit, today),
            _ => None,
        }?;
        self.used.push(at);
        Some(days)
    }

    /// "Two days ago", "vor zwei Tagen" or "il y a deux jours".
    fn is_ago(&self, at: usize) -> bool {
        let is_word = |at: Option<usize>, words: &[&str]| {
            at.and_then(|at| self.spelled.get(at)).is_some_and(|it| words.contains(&it.as_str()))
        };
        let leads = self.near(at, -2) == Word::Ago;
        let is_french = is_word(at.checked_sub(3), &["y"]) && is_word(at.checked_sub(2), &["a"]);
        is_word(Some(at + 1), &["ago", "fa", "atras", "назад"])
            || (matches!(self.near(at, -1), Word::Number(_)) && (leads || is_french))
    }

    fn years(&mut self) -> Vec<Range<Date>> {
        let mut all = Vec::new();
        for (at, word) in self.words.iter().enumerate() {
            if let Word::Year(year) = word {
                self.used.push(at);
                all.extend(Date::new(*year, 1, 1).ok().and_then(|first| around(Unit::Year, first)));
            }
        }
        self.is_sure =
            self.used.iter().any(|at| [Word::In, Word::Since, Word::Between].contains(&self.near(*at, -1)));
        all
    }
}

fn length(unit: Unit, count: i16) -> Span {
    match unit {
        Unit::Day => count.days(),
        Unit::Week | Unit::Weekend => count.weeks(),
        Unit::Month => count.months(),
        Unit::Year => count.years(),
    }
}

/// That part of the calendar which holds the day, or its week's end.
fn around(unit: Unit, day: Date) -> Option<Range<Date>> {
    let monday = day.checked_sub(day.weekday().to_monday_zero_offset().days()).ok()?;
    match unit {
        Unit::Day => lasting(day, 1.day()),
        Unit::Week => lasting(monday, 1.week()),
        Unit::Weekend => lasting(monday.checked_add(5.days()).ok()?, 2.days()),
        Unit::Month => lasting(day.first_of_month(), 1.month()),
        Unit::Year => lasting(day.first_of_year(), 1.year()),
    }
}
