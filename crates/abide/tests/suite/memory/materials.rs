//! Files, folders and pages, and their revisions.

use super::*;

/// One page with one line of text.
fn pdf(line: &str) -> String {
    let stream = format!("BT /F1 12 Tf 72 700 Td ({line}) Tj ET");
    let objects = [
        "<< /Type /Catalog /Pages 2 0 R >>".to_owned(),
        "<< /Type /Pages /Kids [3 0 R] /Count 1 >>".into(),
        "<< /Type /Page /Parent 2 0 R /MediaBox [0 0 612 792] /Contents 4 0 R /Resources << /Font << /F1 5 0 R >> >> >>".into(),
        format!("<< /Length {} >>\nstream\n{stream}\nendstream", stream.len()),
        "<< /Type /Font /Subtype /Type1 /BaseFont /Helvetica >>".into(),
    ];
    let (mut file, mut table) = ("%PDF-1.4\n".to_owned(), "xref\n0 6\n0000000000 65535 f \n".to_owned());
    for (object, number) in objects.iter().zip(1..) {
        table += &format!("{:010} 00000 n \n", file.len());
        file += &format!("{number} 0 obj\n{object}\nendobj\n");
    }
    format!("{file}{table}trailer\n<< /Size 6 /Root 1 0 R >>\nstartxref\n{}\n%%EOF\n", file.len())
}

impl Site {
    fn in_materials(&self, words: &str) -> Vec<String> {
        each(&self.search(words, &["--in", "materials"])["hits"], "text")
    }
}

#[test]
fn a_folder_is_read_in_each_format_and_kept_in_step() {
    let mut site = Site::new();
    saved(&site, "docs/a.TXT", "\u{feff}Otters swim.\r\n");
    saved(&site, "docs/deep/b.md", "# Badgers dig");
    saved(&site, "docs/c.html", "<p>Herons wade</p><script>hidden()</script>");
    saved(&site, "docs/d.pdf", pdf("Foxes hunt"));
    saved(&site, "docs/e.pdf", "%PDF-1.4 broken");
    saved(&site, "docs/.env.txt", "Otters hide");
    let folder = site.scratch.path().join("docs");
    std::os::unix::fs::symlink(saved(&site, "outside.txt", "Otters stray"), folder.join("link.txt")).unwrap();

    let id = site.ok(&["material", "add", folder.to_str().unwrap(), "--follow"]);

    let found = ["otter", "badger", "heron", "fox"].map(|animal| site.in_materials(animal).concat());
    assert_eq!(found, ["Otters swim.", "# Badgers dig", "Herons wade", "Foxes hunt"]);
    assert_has(&site.ok(&["material", "list", &id]), "The PDF is damaged");
    let otters = text(&site.search("otter", &["--in", "materials"])["hits"][0]["source"]);
    let (resting, _) = site.told(json!({ "text": "They like water.", "evidence": [otters] }));

    saved(&site, "docs/a.TXT", "Otters sleep.");
    std::fs::remove_file(folder.join("deep/b.md")).unwrap();
    site.restart();

    site.host.socket().until(&json!({ "memory": { "id": resting } }), |memory| memory["review"] == true);
    assert_eq!(
        (site.in_materials("otter"), site.in_materials("badger")),
        (vec!["Otters sleep.".into()], vec![])
    );
    assert_has(&site.ok(&["material", "show", &otters, "--revision", "1"]), "Otters swim.");
    assert_has(&site.fails(&["forget", &otters]), "It would come back");
    site.ok(&["forget", &id]);
    assert_eq!(files_with(&site.path, "Herons"), Vec::<PathBuf>::new());
}

#[test]
fn a_page_is_fetched_only_when_it_is_read_and_is_outside_text() {
    let (site, web) = (Site::new(), Server::new(|_| Response::new(200, "text/html").send("<h1>Tides</h1>")));

    let id = site.ok(&["material", "add", &web.origin, "--unread"]);
    assert!(web.requests().is_empty());
    site.ok(&["material", "read", &id]);

    assert_has(&site.reply(&call("recall", json!({ "query": "tides" }))), "fragment 1 of http://");
    assert_eq!(site.lines("run_marked").len(), 1);
    assert_has(&site.run(&["material", "read", &id]).stderr, "It has not changed.");
}

#[test]
fn a_long_file_is_shown_in_brief_and_read_by_fragment() {
    let site = Site::new();
    let long: String = (1..=15).map(|number| format!("Part {number}. {}\n\n", "word ".repeat(150))).collect();
    let id = site.ok(&["material", "add", &saved(&site, "long.md", long)]);

    assert_has(&site.reply(&call("material", json!({}))), "long.md (15 fragments");
    assert_has(&site.reply(&call("material", json!({ "id": id }))), "[It goes on from 11, of 15.]");
    assert!(site.reply(&call("material", json!({ "id": id, "from": 15 }))).starts_with("[15] Part 15."));

    assert_has(&site.fails(&["material", "add", &saved(&site, "a.bin", [0xff, 0, 1])]), "save it as UTF-8");
    assert_has(&site.fails(&["material", "add", site.path.join("token").to_str().unwrap()]), "home");
}

#[test]
fn the_agent_reads_a_pdf_from_its_workspace_and_from_the_web() {
    let site = Site::new();
    site.put("bill.pdf", &pdf("Forty crowns"));
    site.put("torn.pdf", "%PDF-1.4 broken");
    let web =
        testkit::Server::new(|_| testkit::Response::new(200, "application/pdf").send(pdf("Fifty crowns")));
    site.grant(&["fetch", &web.origin]);
    let read = |path: &str| site.reply(&crate::site::call("read", json!({ "path": path })));

    assert_eq!(read("bill.pdf"), "Forty crowns");
    assert_has(&read("torn.pdf"), "damaged");
    assert_has(&site.reply(&crate::site::get(&web.origin)), "Fifty crowns");
}
