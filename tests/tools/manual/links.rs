//! Links between pages.

use super::pages::Page;

/// As GitHub makes one from a heading.
fn anchor(heading: &str) -> String {
    let words = heading
        .trim_start_matches(['#', ' '])
        .to_lowercase()
        .replace(' ', "-");
    words.replace(
        |letter: char| !letter.is_alphanumeric() && !"-_".contains(letter),
        "",
    )
}

#[test]
fn every_link_leads_somewhere() {
    let others = ["CHANGELOG.md", "CONTRIBUTING.md"].map(Page::read);
    for page in Page::all().into_iter().chain(others) {
        let links = page
            .text
            .split("](")
            .skip(1)
            .filter_map(|rest| Some(rest.split_once(')')?.0));
        for link in links.filter(|link| !link.contains("://")) {
            let (file, section) = link.split_once('#').unwrap_or((link, ""));
            let path = match file {
                "" => page.path.clone(),
                _ => page.path.with_file_name(file),
            };
            let has_section = || {
                let text = Page::read(&path).text;
                text.lines()
                    .any(|line| line.starts_with('#') && anchor(line) == section)
            };
            assert!(
                path.exists() && (section.is_empty() || has_section()),
                "{}: {link}",
                page.path.display()
            );
        }
    }
}
